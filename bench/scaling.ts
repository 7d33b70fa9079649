// Times what a user can ask for, on a usual project and on one ten times its size. It reports
// processor time, which other work on the machine hardly changes. Git's own time is not counted.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as library from '../src/engine';
import { eventsFile } from '../src/engine/run/storage/paths';
import { findRun } from '../src/engine/run/storage/runs';
import { planloom } from '../test/support/cli';
import { scratchFolder } from '../test/support/repo';
import { until } from '../test/support/until';
import { measuredServer } from './measured-server';
import { usualPlan } from './sample-plans';
import { repositoryWith } from './timed-run';

const SIZES = [
  { tasks: 10, runs: 50 },
  { tasks: 100, runs: 500 },
];

const PROBE = `process.on('exit', () => console.error('cpu', JSON.stringify(process.cpuUsage())))`;

const msIn = ({ user, system }: NodeJS.CpuUsage) => (user + system) / 1000;

type Record = (name: string, ms: number) => void;

async function timeCommand(cwd: string, command: string, input?: object): Promise<number> {
  const env = { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(PROBE)}` };
  const options = { cwd, env, input: input && `${JSON.stringify(input)}\n` };
  const { code, stderr } = await planloom(command.split(' '), options);
  if (code !== 0) throw new Error(`planloom ${command} failed:\n${stderr}`);
  return msIn(JSON.parse([...stderr.matchAll(/^cpu (.*)/gm)].at(-1)[1]));
}

async function timeCall(call: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await call();
  return msIn(process.cpuUsage(before));
}

/** Gives the repository a history, by copying its one run under earlier ids. */
async function copyRun(root: string, copies: number) {
  const { folder, state } = await findRun(root);
  const log = readFileSync(eventsFile(folder), 'utf8');
  for (let count = 0; count < copies; count++) {
    const id = String(count).padStart(state.run.length, '0');
    const copy = join(dirname(folder), id);
    cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('jobs') });
    writeFileSync(eventsFile(copy), log.replaceAll(state.run, id));
  }
}

const untimedTasks = (count: number) =>
  Array.from({ length: count }, () => ({ seconds: 0, needs: [] }));

async function timeCommands({ tasks, runs }: (typeof SIZES)[number], record: Record) {
  // The history is of usual runs at both sizes. Only the plans, and the number of runs, grow.
  const { root, write, path, git } = repositoryWith(untimedTasks(SIZES[0].tasks));
  write({
    'guardrail.config.yaml': `planloom:
      { agent: shell, verify: exit 0, agents: { drafter: { command: [cat, annotated.md] } } }`,
    'bare.md': usualPlan(tasks, false),
    'annotated.md': usualPlan(tasks, true),
  });
  git('add', '--all');
  git('commit', '-qm', 'Add the plans');
  await timeCommand(root, 'run plan.md --yes');
  await copyRun(root, runs - 1);
  for (const command of [
    ...['--version', 'help plans', 'help config', 'doctor'],
    ...['check annotated.md', 'annotate bare.md', 'critique annotated.md', 'run bare.md --dry-run'],
    ...['plan Export --agent drafter', 'runs list', 'runs list --json', 'runs show', 'runs wait'],
    ...['runs watch', 'runs gc --dry-run'],
  ]) {
    record(`planloom ${command}`, await timeCommand(root, command));
  }
  const inputs = {
    mcp: { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    'hook exit-plan-mode': {
      ...{ hook_event_name: 'PreToolUse', tool_name: 'ExitPlanMode', cwd: root },
      tool_input: { plan: usualPlan(tasks, true) },
    },
  };
  for (const [command, input] of Object.entries(inputs)) {
    record(`planloom ${command}`, await timeCommand(root, command, input));
  }
  const calls = {
    checkPlan: () => library.checkPlan(path('annotated.md')),
    proposeRun: () => library.proposeRun({ plan: path('bare.md') }),
    draftPlan: () => library.draftPlan({ cwd: root, idea: 'Export', agent: 'drafter' }),
    listRuns: () => library.listRuns({ cwd: root }),
    showRun: () => library.showRun({ cwd: root }),
    waitForRun: () => library.waitForRun({ cwd: root }),
  };
  for (const [name, call] of Object.entries(calls)) {
    await call();
    record(`library: ${name}`, await timeCall(call));
  }
}

/** One run of that many tasks, which take no time, and what can be done with it afterwards. */
async function timeRun({ tasks }: (typeof SIZES)[number], record: Record) {
  const { root } = repositoryWith(untimedTasks(tasks), tasks * 100);
  for (const command of [
    ...['run plan.md --yes --agent shell', 'runs show --json', 'runs merge', 'runs gc'],
    'init --yes',
  ]) {
    record(`planloom ${command}`, await timeCommand(root, command));
  }
}

/** The steps of a steered run, each as a command and as a library call. Task 1 never ends. */
function steeringSteps(cwd: string, clone: string, run: () => string) {
  const [approve, file] = [() => true, join(scratchFolder('export'), 'run')];
  const steer = (command: library.Command) => () =>
    library.steerRun({ cwd, commands: [command], detach: true });
  const [plan, overrides] = [join(cwd, 'plan.md'), { agent: 'shell' }];
  return {
    start: [
      () => 'run plan.md --yes --agent shell --detach',
      () => library.runScheduler({ plan, overrides, approve, detach: true }),
    ],
    tell: [() => 'task tell 1 Continue', steer({ kind: 'tell', task: '1', text: 'Continue' })],
    amend: [() => 'runs amend --yes', () => library.amendRun({ cwd, approve })],
    pause: [() => 'runs pause', steer({ kind: 'pause' })],
    cancel: [() => 'runs cancel', () => library.cancelRun({ cwd })],
    export: [() => `runs export ${run()} ${file}`, () => library.exportRun({ cwd, file })],
    import: [() => `runs import ${file}`, () => library.importRun({ cwd: clone, file })],
    skip: [() => 'task skip 1 --detach', steer({ kind: 'skip', task: '1' })],
    merge: [() => 'runs merge', () => library.mergeRun({ cwd })],
  } as const;
}

/** Steers a run in which all tasks but the first have landed, through one interface. */
async function timeSteering(tasks: number, through: 'planloom' | 'library', record: Record) {
  const { root, path, git } = repositoryWith([{ seconds: 600, needs: [] }, ...untimedTasks(tasks)]);
  const clone = scratchFolder('clone');
  git('clone', '-q', root, clone);
  let view: library.RunView;
  const look = async () => (view = await library.showRun({ cwd: root }));
  const haveLanded = async () => (await look()).tasks.slice(1).every((t) => t.state === 'merged');
  const hasSucceeded = async () => (await look()).status === 'succeeded';
  const steps = steeringSteps(root, clone, () => view.run);
  for (const [name, [command, call]] of Object.entries(steps)) {
    if (name === 'tell') await until('the other tasks to land', haveLanded);
    if (name === 'amend') appendFileSync(path('plan.md'), ADDED_TASK);
    if (name === 'merge') await until('the run to succeed', hasSucceeded);
    const cwd = name === 'import' ? clone : root;
    const ms = await (through === 'library' ? timeCall(call) : timeCommand(cwd, command()));
    record(`${through}, steered run: ${name}`, ms);
  }
}

const ADDED_TASK = `
### Task 999: Write one more file

**depends_on:** none

\`\`\`sh
echo done > out/more.txt
\`\`\`
`;

const REPEATS = 20;

async function timeEditor({ tasks }: (typeof SIZES)[number], record: Record) {
  const server = await measuredServer(pathToFileURL(join(__dirname, 'plan.md')).href);
  const text = usualPlan(tasks, true);
  const lines = text.split('\n');
  const diagnostics = await server.open(text);
  const line = lines.findLastIndex((each) => each.startsWith('**depends_on:** Task'));
  const position = { line, character: '**depends_on:** Task '.length };
  const range = { start: { line: 0, character: 0 }, end: { line: lines.length, character: 0 } };
  const requests = {
    ...{ hover: { position }, completion: { position }, definition: { position } },
    references: { position, context: { includeDeclaration: true } },
    rename: { position, newName: 'A1' },
    codeAction: {
      range: diagnostics.at(-1).range,
      context: { diagnostics: diagnostics.slice(-1) },
    },
    ...{ codeLens: {}, documentLink: {}, documentSymbol: {}, inlayHint: { range } },
  };
  const actions = [
    [
      'keystroke',
      () =>
        server.type(
          lines.findLastIndex((each) => each.startsWith('Run: ')),
          'x',
        ),
    ],
    ...Object.entries(requests).map(([name, params]) => [name, () => server.ask(name, params)]),
  ] as [string, () => Promise<unknown>][];
  for (const [name, action] of actions) {
    const before = await server.cpuMs();
    for (let round = 0; round < REPEATS; round++) await action();
    record(`editor: ${name}`, ((await server.cpuMs()) - before) / REPEATS);
  }
  await server.stop();
}

/** Prints the milliseconds of processor time that each action takes at both sizes. */
export async function benchScaling(): Promise<void> {
  const rows = {};
  for (const size of SIZES) {
    const record: Record = (name, ms) =>
      ((rows[name] ??= {})[`${size.tasks} tasks, ${size.runs} runs`] = Math.round(ms));
    await timeCommands(size, record);
    await timeRun(size, record);
    await timeSteering(size.tasks, 'planloom', record);
    await timeSteering(size.tasks, 'library', record);
    await timeEditor(size, record);
  }
  console.table(rows);
}
