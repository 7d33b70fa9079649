import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { FileChangeType } from 'vscode-languageserver';
import { CLI } from '../support/cli';
import { scratchFolder, scratchRepo, writeFiles } from '../support/repo';
import { until } from '../support/until';
import { startClient, uriOf, useServer } from './client';
import { PLAN } from './plans';

const CONFIG = 'guardrail.config.yaml';
const FILES = { 'src/billing.ts': '', 'src/api/routes.ts': '', 'README.md': '' };
const limit = (n) => ({ [CONFIG]: `concurrency:\n  maxParallelSubagents: ${n}\n` });
const shapeOf = async (file) => (await file.ask('codeLens'))[1].command.title;
const none = (found) => found.length === 0;
const some = (found) => found.length > 0;

describe('open plans and the disk', () => {
  const server = useServer();

  it("asks the editor to watch files, and the config of the plan's repository", async () => {
    await (await server.plan(PLAN)).diagnostics();
    const patterns = () =>
      server.client
        .sent('client/registerCapability')
        .flatMap(({ registrations }) => registrations[0].registerOptions.watchers)
        .map(({ globPattern }) => globPattern);
    await until('three watchers', () => patterns().length === 3);
    assert.deepEqual(patterns(), [
      `**/${CONFIG}`,
      '**/*',
      { baseUri: uriOf(server.repo.root), pattern: CONFIG },
    ]);
  });

  it('follows a file that is deleted and made again', async () => {
    const repo = scratchRepo(FILES);
    const file = await server.client.open(uriOf(repo.path('plan.md')), PLAN);
    await file.diagnostics(none);
    rmSync(repo.path('README.md'));
    await server.client.changedOnDisk(repo.path('README.md'), FileChangeType.Deleted);
    assert.deepEqual(
      (await file.diagnostics(some)).map(({ code }) => code),
      ['missing-file'],
    );
    repo.write(FILES);
    await server.client.changedOnDisk(repo.path('README.md'), FileChangeType.Created);
    await file.diagnostics(none);
  });

  it('follows the config, and says on the plan when it is broken', async () => {
    const repo = scratchRepo(FILES);
    const file = await server.client.open(uriOf(repo.path('plan.md')), PLAN);
    assert.match(await shapeOf(file), /up to 2 at once/);
    const refreshes = () =>
      ['codeLens', 'inlayHint'].map(
        (what) => server.client.sent(`workspace/${what}/refresh`).length,
      );
    const before = refreshes();
    repo.write(limit(1));
    await server.client.changedOnDisk(repo.path(CONFIG), FileChangeType.Created);
    await until('a refresh', () => refreshes().every((now, index) => now > before[index]));
    assert.match(await shapeOf(file), /one at a time/);

    repo.write(limit(9));
    await server.client.changedOnDisk(repo.path(CONFIG), FileChangeType.Changed);
    const [{ message, relatedInformation }] = await file.diagnostics(some);
    assert.match(message, /guardrail.config.yaml .* from 1 to 8, but is 9/);
    const { uri, range } = relatedInformation[0].location;
    assert.deepEqual([uri, range.start], [uriOf(repo.path(CONFIG)), { line: 1, character: 24 }]);
  });

  it('gives each folder of a workspace its own config', async () => {
    const roots = [scratchRepo(limit(1)).root, scratchRepo(limit(2)).root, scratchFolder()];
    writeFiles(roots[2], limit(1));
    const shapes = [];
    for (const root of roots) {
      shapes.push(
        await shapeOf(await server.client.open(uriOf(join(root, 'docs', 'plan.md')), PLAN)),
      );
    }
    assert.deepEqual(
      shapes.map((shape) => shape.split(', ').at(-1)),
      ['one at a time', 'up to 2 at once', 'one at a time'],
    );
  });

  it('serves a bare editor through `planloom lsp --stdio`, and looks at the disk on each save', async () => {
    const client = await startClient({ argv: [CLI, 'lsp', '--stdio'], capabilities: {} });
    try {
      const repo = scratchRepo();
      const file = await client.open(uriOf(repo.path('plan.md')), PLAN);
      await file.diagnostics(some);
      repo.write(FILES);
      await file.notify('didSave');
      await file.diagnostics(none);
      assert.deepEqual(client.sent('client/registerCapability'), []);
    } finally {
      assert.equal(await client.stop(), 0);
    }
  });
});
