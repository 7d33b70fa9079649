// Times what a user can ask for, on a usual project and on one ten times its size. It reports
// processor time, which other work on the machine hardly changes. Git's own time is not counted.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checkPlan, listRuns, proposeRun, showRun } from '../src/engine';
import { eventsFile } from '../src/engine/run/storage/paths';
import { findRun } from '../src/engine/run/storage/runs';
import { planloom } from '../test/support/cli';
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

async function timeCommand(cwd: string, command: string): Promise<number> {
  const env = { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(PROBE)}` };
  const { code, stderr } = await planloom(command.split(' '), { cwd, env });
  if (code !== 0) throw new Error(`planloom ${command} failed:\n${stderr}`);
  return msIn(JSON.parse([...stderr.matchAll(/^cpu (.*)/gm)].at(-1)[1]));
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
  const { root, write, path } = repositoryWith(untimedTasks(SIZES[0].tasks));
  write({
    'guardrail.config.yaml': 'planloom: { agent: shell, verify: exit 0 }',
    'bare.md': usualPlan(tasks, false),
    'annotated.md': usualPlan(tasks, true),
  });
  await timeCommand(root, 'run plan.md --yes');
  await copyRun(root, runs - 1);
  for (const command of [
    ...['--version', 'check annotated.md', 'annotate bare.md', 'critique annotated.md'],
    ...[
      'run bare.md --dry-run',
      'doctor',
      'runs list',
      'runs list --json',
      'runs show',
      'runs wait',
    ],
    'runs gc --dry-run',
  ]) {
    record(`planloom ${command}`, await timeCommand(root, command));
  }
  const calls = {
    checkPlan: () => checkPlan(path('annotated.md')),
    proposeRun: () => proposeRun({ plan: path('bare.md') }),
    listRuns: () => listRuns({ cwd: root }),
    showRun: () => showRun({ cwd: root }),
  };
  for (const [name, call] of Object.entries(calls)) {
    await call();
    const before = process.cpuUsage();
    await call();
    record(`library: ${name}`, msIn(process.cpuUsage(before)));
  }
}

/** One run of that many tasks, which take no time, and what can be done with it afterwards. */
async function timeRun({ tasks }: (typeof SIZES)[number], record: Record) {
  const { root } = repositoryWith(untimedTasks(tasks));
  for (const command of [
    'run plan.md --yes --agent shell',
    'runs show --json',
    'runs merge',
    'runs gc',
  ]) {
    record(`planloom ${command}`, await timeCommand(root, command));
  }
}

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
    await timeEditor(size, record);
  }
  console.table(rows);
}
