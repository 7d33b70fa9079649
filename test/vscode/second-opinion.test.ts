import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { installTools, TOOLS } from '../agents/tools';
import { scratchFolder } from '../support/repo';
import { until } from '../support/until';
import { buttonOn, pageOf } from './harness/pages';
import { describeInEditor } from './harness/suite';
import { assertNothingStarted, repoWithPlan, shellTask } from './harness/written-plans';

const PLAN = `# Fruit\n\n${shellTask(1, 'Apples', 'apples/list.txt')}${shellTask(2, 'Pears', 'pears/list.txt')}`;

/** The mock model, in a process of its own that ends with its stdin. */
async function modelProcess(scripts) {
  const program = `require('../agents/model').startModel(${JSON.stringify(scripts)}).then(({ url }) => console.log(url));
    process.stdin.on('end', process.exit).resume();`;
  const child = spawn(process.execPath, ['--import', 'tsx', '-e', program], {
    cwd: __dirname,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const [url] = await once(child.stdout, 'data');
  return { url: String(url).trim(), stop: () => child.stdin.end() };
}

/** The pinned Claude Code, with a scratch home, a dummy key and no variable of this machine. */
const claudeAt = (url) => [
  ...[
    'env',
    '-i',
    `HOME=${scratchFolder('home')}`,
    `PATH=${dirname(process.execPath)}:/usr/bin:/bin`,
  ],
  ...[`ANTHROPIC_BASE_URL=${url}`, 'ANTHROPIC_API_KEY=dummy-key-for-the-mock'],
  ...['CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1', 'DISABLE_TELEMETRY=1'],
  join(TOOLS, 'node_modules/.bin/claude'),
];

describeInEditor('a second opinion from the real Claude Code', (open) => {
  it('is shown with its cost, and changes the plan only when it is applied', async () => {
    installTools();
    const changes = [{ task: '2', need: '1', action: 'add', reason: 'pears copy apples' }];
    const model = await modelProcess({ Pears: [{ say: JSON.stringify({ changes }) }] });
    try {
      const planloom = { agent: 'claude', agents: { claude: { command: claudeAt(model.url) } } };
      const repo = repoWithPlan(PLAN, { 'guardrail.config.yaml': JSON.stringify({ planloom }) });
      const window = await open(repo.root);
      await window.openFile('plan.md');
      await window.command('Planloom: Annotate Plan');
      const preview = await pageOf(window, 'preview');
      await preview.getByRole('heading', { name: 'After: 1 tier' }).waitFor();
      await buttonOn(preview, 'Ask claude').click();
      const opinion = preview.getByRole('region', {
        name: /^Second opinion of claude \(cost .*\$0\.\d/,
      });
      await opinion.getByText('Task 2 also waits for 1: pears copy apples').waitFor();
      assert.equal(repo.read(), PLAN);
      await buttonOn(preview, 'Add dependencies').click();
      await until('the plan to be saved', () => repo.read().includes('**depends_on:** Task 1 ('));
      assertNothingStarted(repo);
    } finally {
      model.stop();
    }
  });
});
