#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { version } from '../../package.json';
import { EXIT, lazily } from './command';
import { configHelp } from './output/config-help';
import { printable } from './output/terminal';

const DESCRIPTION =
  'Check Markdown plans, run their tasks concurrently in git worktrees, and land them on one linear branch.';
const FIRST_STEPS = `
First steps:
  planloom init                       set this repository up
  planloom plan "an idea"             have an agent draft a plan
  planloom check plan.md              find its mistakes
  planloom annotate plan.md --write   let its tasks run in parallel
  planloom run plan.md                see what would run, and approve it
  planloom help plans                 how to write a plan
  planloom help config                the keys of guardrail.config.yaml`;

const PLAN = ['<plan>', 'a Markdown plan'] as const;
const RUN = ['[run]', 'a run id (default: the latest)'] as const;
const AS_JSON = ['--json', 'print only JSON on stdout'] as const;

const DETACH = ['--detach', 'let a background process drive the run, and return at once'] as const;

/** Parses a timeout. It is limited to six digits, because timers overflow after about 24 days. */
function seconds(value: string): number {
  if (/^\d{1,6}(\.\d+)?$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a number of seconds, from 0 to 999999.');
}

function positiveInteger(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError('Give a whole number, from 1 up.');
  return Number(value);
}

const taskIds = (value: string, earlier: string[] = []) => [
  ...earlier,
  ...value.split(',').filter(Boolean),
];

const checkCommands = () => import('./commands/check');
const runCommands = () => import('./commands/run');
const runsCommands = () => import('./commands/runs');
const taskCommands = () => import('./commands/task');

/** Loading the language server's bundle starts it. The server reads `--stdio` from `argv`. */
const lsp = (): void => void createRequire(__filename)('./server.js');

const program = new Command('planloom')
  .description(DESCRIPTION)
  .version(version)
  .addHelpText('after', FIRST_STEPS)
  .enablePositionalOptions()
  .showHelpAfterError('(add --help for usage)')
  .configureOutput({ outputError: (message, write) => write(printable(message)) })
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.done : EXIT.refused));

program
  .command('init')
  .description("propose this repository's config, try it in a scratch worktree, and write it")
  .option('-y, --yes', 'try and write without asking; needed without a terminal')
  .option('--without <key...>', 'leave these proposed keys out, such as startEarly')
  .action(lazily(() => import('./set-up'), 'init'));

program
  .command('plan')
  .description('have an agent draft a plan from an idea or a document, read-only')
  .argument('[idea...]', 'what to build; with --from, extra instructions')
  .option('--from <source>', "a spec, a design note, another tool's plan, or an issue's URL")
  .option('--out <file>', 'the new file to write (default: in docs/plans/)')
  .option('--agent <name>', 'the agent that drafts it')
  .option(...AS_JSON)
  .action(lazily(() => import('./commands/plan'), 'plan'));

program
  .command('check')
  .description('find the mistakes in plans')
  .argument('<plan...>', 'Markdown plans')
  .option('--json', 'print one line of JSON for each plan')
  .action(lazily(checkCommands, 'check'));

program
  .command('annotate')
  .description("infer each task's dependencies, and print the plan with depends_on lines")
  .argument(...PLAN)
  .option('--write', 'write the lines into the plan')
  .option('--agent <name>', 'ask this agent for a second opinion, read-only')
  .action(lazily(() => import('./commands/advise'), 'annotate'));

program
  .command('critique')
  .description("challenge a plan's choice of solo or team")
  .argument(...PLAN)
  .option('--agent <name>', 'also ask this agent, read-only')
  .option(...AS_JSON)
  .action(lazily(() => import('./commands/advise'), 'critique'));

const run = program
  .command('run')
  .description('show the proposal, ask once, and run a plan to a branch')
  .argument(...PLAN)
  .option('-y, --yes', 'approve without asking; needed without a terminal')
  .option('--agent <name>', 'the default agent for this run')
  .option('--runner <name>', 'where tasks run: local, docker or kubernetes')
  .option('--max-parallel <n>', 'run at most this many agents at once', positiveInteger)
  .option('--cap-tokens <n>', 'stop a task after this many tokens', positiveInteger)
  .option('--keep-going', 'after a failure, finish every task that does not depend on it')
  .option('--only <id...>', 'run these tasks or ranges and their dependencies, then pause', taskIds)
  .option('--branch <name>', "name the run's branch (default: feature/ and the name of the plan)")
  .option('--alongside', 'run beside another live run')
  .option('--no-pr', 'push nothing and open no pull request')
  .option('--dry-run', 'print the proposal, and start nothing')
  .option(...DETACH)
  .option(...AS_JSON)
  .action(lazily(runCommands, 'run'));

run
  .command('resume')
  .description('continue a run that halted or crashed')
  .argument(...RUN)
  .option('-y, --yes', 'approve a changed plan or config without asking')
  .option(
    '--go-on <id...>',
    'continue these interrupted or failed tasks where they stopped',
    taskIds,
  )
  .option('--retry <id...>', 'run these failed or conflicting tasks again', taskIds)
  .option('--confirm-interrupted-tasks <id...>', 'start these interrupted tasks clean', taskIds)
  .option(
    '--drop-edits <id...>',
    "land these resolutions though they drop both sides' edits",
    taskIds,
  )
  .option('--keep-partial', "check and land the confirmed tasks' partial work instead")
  .option(...DETACH)
  .option(...AS_JSON)
  .action(lazily(runCommands, 'runResume'));

const task = program.command('task').description('steer one task of a run');

const steering = (name: string, description: string) =>
  task
    .command(name)
    .description(description)
    .argument('<id>', "the task's id")
    .option('--run <run>', 'a run id (default: the latest)')
    .option('-y, --yes', 'approve a plan or config that changed during a halt')
    .option(...DETACH)
    .option(...AS_JSON);

steering('tell', 'give its agent a further turn: an answer, a correction or a follow-up')
  .argument('<text...>', 'the message')
  .action(lazily(taskCommands, 'taskTell'));

for (const [kind, description] of [
  ['accept', 'verify and land its worktree as it is, or mark a manual task done'],
  ['retry', 'save its work, and start it clean'],
  ['stop', 'stop its agent, and keep its work'],
  ['skip', 'skip it, and leave its steps unticked'],
] as const) {
  steering(kind, description).action(lazily(taskCommands, kind));
}

steering('land-with', 'land a task that fails verify together with a later one')
  .argument('<later>', "the later task's id")
  .action(lazily(taskCommands, 'landWith'));

task
  .command('open')
  .description("open its agent's own session for you, in its worktree")
  .argument('<id>', "the task's id")
  .option('--run <run>', 'a run id (default: the latest)')
  .option('--json', 'only print the command and its folder, as JSON')
  .action(lazily(taskCommands, 'taskOpen'));

const runs = program
  .command('runs')
  .description("list, inspect and clean up this repository's runs");

type RunsAction = keyof Awaited<ReturnType<typeof runsCommands>>;

const underRuns = (name: string, description: string, perform: RunsAction) =>
  runs
    .command(name)
    .description(description)
    .option(...AS_JSON)
    .action(lazily(runsCommands, perform));

/** A subcommand that acts on one run. */
const onRun = (...command: Parameters<typeof underRuns>) => underRuns(...command).argument(...RUN);

underRuns('list', 'list the runs, newest first', 'runsList');
onRun('show', "show a run's tasks, history, saved work and next steps", 'runsShow');
onRun('wait', 'wait until a run ends or needs a person, then show it', 'runsWait').option(
  '--timeout <seconds>',
  'stop waiting after this long',
  seconds,
);
onRun('watch', 'follow a run and answer its questions; Ctrl-C leaves it running', 'runsWatch');
onRun('pause', 'start nothing new, and halt once the running tasks have landed', 'runsPause');
onRun(
  'amend',
  'apply your edits of the plan or the config to the tasks that have not started',
  'runsAmend',
)
  .option(...DETACH)
  .option('--add-proposed', "first add the run's proposed tasks to the plan")
  .option('-y, --yes', 'approve without asking');
onRun('cancel', 'halt a run, whichever process drives it, and keep its work', 'runsCancel');
onRun(
  'merge',
  "bring a finished run's branch up to its base, verify it, and fast-forward the base",
  'runsMerge',
)
  .option('-y, --yes', 'approve an imported run without asking')
  .option('--delete-branch', "delete the run's branch once it is merged")
  .option('--drop-edits', "take a conflict's resolution though it drops both sides' edits");
onRun('pr', "push a finished run's branch and open its pull request", 'runsPr').option(
  '--draft',
  'open it as a draft',
);
underRuns('export', 'write a stopped run to a file, with all of its work', 'runsExport')
  .argument('<run>', 'a run id')
  .argument('<file>', 'the file to write');
underRuns(
  'import',
  'add an exported run to this clone, where it can be answered and resumed',
  'runsImport',
).argument('<file>', 'a file from `runs export`');
underRuns(
  'gc',
  "remove succeeded runs' worktrees, task branches and logs, saving unlanded work",
  'runsGc',
)
  .argument('[run]', 'remove this run instead, even if it could still be resumed')
  .option('--dry-run', 'only say what would be removed');

runs
  .command('cleanup')
  .description('recover from a process that died')
  .requiredOption('--force-unlock', 'remove the lock of a process that has died')
  .action(lazily(runsCommands, 'runsCleanup'));

program
  .command('doctor')
  .description('check git, the config, the agents and the lock')
  .option(...AS_JSON)
  .action(lazily(() => import('./commands/doctor'), 'doctor'));

program
  .command('lsp')
  .description('start the language server, for any editor')
  .requiredOption('--stdio', 'speak the protocol on stdin and stdout')
  .option('--clientProcessId <pid>', 'end when this process does')
  .action(lazily(() => Promise.resolve({ lsp }), 'lsp'));

program
  .command('mcp')
  .description('start the MCP server on stdin and stdout, so that a chat can run plans')
  .action(lazily(() => import('./mcp/server'), 'serve'));

const hook = program.command('hook').description('hooks for coding agents');

hook
  .command('exit-plan-mode')
  .description("check Claude Code's plan before it is shown for approval")
  .action(lazily(checkCommands, 'hookExitPlanMode'));

hook
  .command('plan-approved')
  .description('have Claude Code offer to run an approved plan through the MCP server')
  .action(lazily(checkCommands, 'hookPlanApproved'));

// The engine starts this command to drive a run that no terminal or window follows.
program
  .command('drive', { hidden: true })
  .argument('[succession]')
  .action(lazily(runCommands, 'drive'));

// `plans` and `config` are topics for `planloom help`, so they are hidden from the list of commands.
program
  .command('plans', { hidden: true })
  .configureHelp({
    formatHelp: () => readFileSync(join(__dirname, '../examples/writing-plans.md'), 'utf8'),
  })
  .action((_, topic: Command) => topic.help());

program
  .command('config', { hidden: true })
  .alias('concurrency')
  .configureHelp({ formatHelp: configHelp })
  .action((_, topic: Command) => topic.help());

// A closed pipe, as after `| head`, or a closed terminal must not end a run.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

void program.parseAsync();
