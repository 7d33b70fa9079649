import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { createExampleRepo } from '../../examples/scratch';
import { scratchRepo, gitIn, scratchFolder } from '../support/repo';
import { until } from '../support/until';
import { runInEditor } from './harness/plans';
import { projectRoot } from './harness/programs';
import { describeInEditor } from './harness/suite';
import { packagedExtension } from './harness/vsix';

describe('the .vsix', () => {
  it('is under 4 MB', () => assert.ok(statSync(packagedExtension()).size < 4_000_000));

  it('holds its icon and bundles, and no source, map or test', () => {
    const vsce = [require.resolve('@vscode/vsce/vsce'), 'ls', '--no-dependencies'];
    const files = execFileSync(process.execPath, vsce, { cwd: projectRoot, encoding: 'utf8' });
    assert.match(files, /media\/icon\.png/);
    for (const bundle of ['supervisor', 'cli', 'mcp-sdk'])
      assert.ok(files.includes(`${bundle}.js`));
    assert.match(files, /docs\/images\/approval\.png/);
    assert.doesNotMatch(files, /\.ts$|\.map$|^test\/|node_modules/m);
  });
});

describeInEditor('the .vsix in a clean VS Code', (open) => {
  it('has a page with nothing broken, and a tutorial whose pictures show', async () => {
    const window = await open(scratchRepo({ 'README.md': '# Shop\n' }).root);
    await window.command('Extensions: Show Installed Extensions');
    await window.page.locator('.extension-list-item', { hasText: 'Planloom' }).click();
    await window.webview.getByText('Planloom: Try a Sample Run').waitFor();
    assert.equal(await window.webview.locator('img:not([src]), a:not([href])').count(), 0);
    await window.command('View: Close All Editors');
    await window.command('Planloom: Open the Tutorial');
    await window.webview.getByRole('heading', { name: 'Tutorial' }).waitFor();
    const shown = (images) => images.filter(({ naturalWidth }) => naturalWidth > 0).length;
    const images = window.webview.locator('img');
    await until('both pictures', async () => (await images.evaluateAll(shown)) === 2);

    // The tutorial has the reader open a Markdown file, which must not take its place.
    await window.openFile('README.md');
    await window.tab(/tutorial\.md/).click();
    await window.webview.getByRole('heading', { name: 'Tutorial' }).waitFor();
  });

  it('runs the example', async () => {
    const { root } = createExampleRepo(scratchFolder('example'));
    const window = await open(root);
    await runInEditor(window, 'plans/add-reports.md');
    await window.row(/finished · 6\/6/).waitFor();
    gitIn(root)('switch', '-q', 'feature/add-reports');
    const output = execFileSync(process.execPath, ['--test'], { cwd: root, encoding: 'utf8' });
    assert.match(output, /sums each category/);
  });
});
