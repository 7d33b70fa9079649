// Small plans for the `shell` agent, whose tasks go on only when a test lets them.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { planloom, startPlanloom } from '../../support/cli';
import { scratchFolder, scratchRepo } from '../../support/repo';
import { until } from '../../support/until';

export const BRANCH = 'feature/plan';
export const CONFIG = 'configVersion: 1\nplanloom:\n  agent: shell\n  killGraceMs: 1000\n';

/** Each task is `{name, script, needs?}`. It declares a file of its own, whatever else it writes. */
export const planOf = (tasks) =>
  [
    '# Shop',
    ...tasks.flatMap(({ name, script, needs = 'none' }, index) => [
      `### Task ${index + 1}: ${name}`,
      `**Files:**\n- Create: \`${index + 1}.txt\``,
      `**depends_on:** ${needs}`,
      `\`\`\`sh\n${script}\n\`\`\``,
    ]),
  ].join('\n\n') + '\n';

const gates = [];

/** After a failure, a run that is still held would keep the tests' process from ending. */
export const openAllGates = () => gates.splice(0).forEach((opened) => writeFileSync(opened, ''));

/** Holds scripts back until it is opened, or its test ends. */
export function gate() {
  const folder = scratchFolder('gate');
  const [opened, arrived] = [join(folder, 'open'), join(folder, 'arrived')];
  gates.push(opened);
  const arrivals = () =>
    existsSync(arrived) ? readFileSync(arrived, 'utf8').trim().split('\n') : [];
  return {
    wait: `echo $$ >> '${arrived}'; while [ -d '${folder}' ] && [ ! -e '${opened}' ]; do sleep 0.1; done`,
    isOpen: `[ -e '${opened}' ]`,
    opener: `touch '${opened}'`,
    open: () => writeFileSync(opened, ''),
    /** The process ids of all the scripts that have reached it. */
    arrivals: () => arrivals().map(Number),
    reachedBy: (count) => until(`${count} at the gate`, () => arrivals().length >= count),
  };
}

export function planRepo(tasks, files = {}) {
  const repo = scratchRepo({ 'plan.md': planOf(tasks), 'guardrail.config.yaml': CONFIG, ...files });
  const cwd = repo.root;
  return {
    ...repo,
    startInTerminal: () => startPlanloom(['run', 'plan.md', '--yes'], { cwd }),
    latestRun: async () => (await planloom(['runs', 'show', '--json'], { cwd })).json,
    onBranch: (path) => repo.git('show', `${BRANCH}:${path}`),
  };
}

/** Two tasks that start from the same commit. The second goes on once the first has landed. */
export function clashingRepo(files, first, second, moreTasks = []) {
  const started = gate();
  const waitUntil = (condition) =>
    `for i in $(seq 6000); do ${condition} && break; sleep 0.1; done`;
  const firstLanded = `git cat-file -e ${BRANCH}:1.txt 2>/dev/null`;
  return planRepo(
    [
      { name: 'Add tea', script: `${waitUntil(started.isOpen)}\ntouch 1.txt\n${first}` },
      {
        name: 'Add cake',
        script: `${started.opener}\n${waitUntil(firstLanded)}\ntouch 2.txt\n${second}`,
      },
      ...moreTasks,
    ],
    files,
  );
}

export async function approve(window) {
  await window.webview.getByRole('button', { name: /^Approve/ }).click();
}

export async function runInEditor(window, plan = 'plan.md') {
  await window.openFile(plan);
  await window.command('Planloom: Run Plan Concurrently');
  await approve(window);
}
