import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { startCodeServer } from './code-server';
import { openAllGates } from './plans';
import { canHaveCodeServer, projectRoot } from './programs';
import { packagedExtension } from './vsix';

let shared;

// A parallel worker keeps its editor for the files that follow. It ends when the worker exits.
if (!process.env.MOCHA_WORKER_ID) {
  after('close the shared editor', async () => (await shared)?.close());
}

/**
 * A suite that drives the packaged extension in a browser. `body` is given
 * `open(folder, options?)`, whose windows close after each test. Suites share one server, unless
 * they pass options for their own.
 */
export function describeInEditor(title, body, serverOptions?) {
  if (!canHaveCodeServer()) {
    describe.skip(`${title} (skipped: needs code-server or micromamba on PATH)`, () => body());
    return;
  }
  describe(title, function () {
    this.timeout(600_000).slow(60_000);
    const windows = [];
    let server;

    before(async () => {
      const start = () => startCodeServer({ vsix: packagedExtension(), ...serverOptions });
      server = await (serverOptions ? start() : (shared ??= start()));
    });

    afterEach(async function () {
      for (const window of windows.splice(0)) {
        if (this.currentTest.state === 'failed') await keepPicture(window, this.currentTest.title);
        await window.close();
      }
      openAllGates();
    });

    after(() => serverOptions && server?.close());

    body(async (folder, options) => {
      const window = await server.open(folder, options);
      windows.push(window);
      return window;
    });
  });
}

async function keepPicture({ page }, title) {
  const folder = join(projectRoot, '.cache', 'failures');
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${title.replace(/\W+/g, '-').slice(0, 80)}.png`) });
}
