import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chromium } from 'playwright-core';
import { scratchFolder } from '../support/repo';
import { until } from '../support/until';
import * as programs from '../vscode/harness/programs';

// With a desktop VS Code it opens a window of the user's own, which a test must not.
const inBrowser = programs.canHaveCodeServer() && !programs.installedVsCode();

(inBrowser ? describe : describe.skip)(
  '`npm run editor` (only without a desktop VS Code)',
  function () {
    this.timeout(600_000);

    it('serves the example plan, with the extension at work on it', async () => {
      programs.codeServerCommand();
      const executablePath = programs.chromiumPath();
      const home = scratchFolder();
      const editor = spawn(process.execPath, ['--import', 'tsx', 'examples/editor.ts'], {
        env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      const exited = once(editor, 'exit');
      let [output, browser] = ['', undefined];
      editor.stdout.on('data', (data) => (output += data));
      try {
        const url = await until('its address', () => /^(http:.*)\n/m.exec(output)?.[1], 300_000);
        browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
        const page = await browser.newPage();
        await page.goto(url, { timeout: 120_000 });
        await page.getByText('6 tasks in 3 tiers').waitFor({ timeout: 120_000 });
      } finally {
        await browser?.close();
        editor.kill();
        await exited;
      }
    });
  },
);
