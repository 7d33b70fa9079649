// What each MCP tool does. A model calls these, so each step that needs approval asks the person.
import { resolve } from 'node:path';
import { count, formatCost, listOf, Refusal } from '../../engine/api/basics';
import { checkPlan } from '../../engine/api/plans';
import {
  approveRun,
  attention,
  canMerge,
  haltedRunOf,
  mergeRun,
  nextSteps,
  proposeRun,
  quoteCommand,
  refuseFromJob,
  runJson,
  showRun,
  stateFolder,
  steerRun,
  unmergedRunOf,
  unseenChanges,
  waitForRun,
  type Proposal,
  type RunView,
  type TaskCommand,
} from '../../engine/api/runs';
import { proposalJson, proposalLines } from '../output/proposal';
import { describeEarlierRun, landedOf, taskRow } from '../output/run';
import { render, section, table, type Line } from '../output/terminal';

export interface Result {
  lines: Line[];
  json: object;
  isError?: boolean;
}

/** One tool call. `unavailable` means that the host has no way to ask the person. */
export interface Call {
  signal: AbortSignal;
  ask: (lines: Line[]) => Promise<'approved' | 'declined' | 'unavailable'>;
}

export const ACTIONS = ['tell', 'accept', 'retry', 'stop', 'skip'] as const;

interface Steering {
  run?: string;
  task: string;
  action: (typeof ACTIONS)[number];
  text?: string;
}

/** The person did not approve, or could not be asked. It ends the call, and is not an error. */
class NotApproved extends Error {
  constructor(readonly result: Result) {
    super('Not approved');
  }
}

/** Claude Code shows only this many lines of a form, and has no way to show the rest. */
const LINES_SHOWN = 3;

/** A proposal for a form. Its first line says what would run, in case the host shows no more. */
function proposalInForm(proposal: Proposal): Line[] {
  const { agents, spec, warnings } = proposal;
  const { setup, verify, notify } = spec.config.planloom;
  const checks = spec.tasks.flatMap(({ done, checks = [] }) => (done ? [] : checks)).length;
  const runs = [
    ...agents.map(({ name }) => `the agent ${name}`),
    ...[setup, verify, notify].flatMap((command) => (command ? `\`${command}\`` : [])),
    ...(checks > 0 ? [`${count(checks, 'check')} from the plan`] : []),
  ];
  const summary = [
    warnings.length > 0 && `It has ${count(warnings.length, 'warning')}.`,
    runs.length > 0 && `It runs ${listOf(runs)}.`,
  ];
  return [summary.filter(Boolean).join(' '), '', ...proposalLines(proposal)];
}

/**
 * Throws `NotApproved` unless the user approves. `command` is the equivalent command line, which
 * they can run themselves instead.
 */
async function requireApproval({ ask }: Call, question: Line[], command: string[]): Promise<true> {
  const line = quoteCommand(['planloom', ...command]);
  const isLong = render(question, process.stdout).trimEnd().split('\n').length > LINES_SHOWN;
  const hint = isLong ? [`If this form is cut short, decline it and use a terminal: ${line}`] : [];
  const answer = await ask([...question.slice(0, 1), ...hint, ...question.slice(1)]);
  if (answer === 'approved') return true;
  const message =
    answer === 'declined'
      ? 'The user did not approve, so nothing was done. They can also run this command themselves. Do not run it for them.'
      : 'This host cannot ask the user for approval, so nothing was done. Give them this command to run in their own terminal. Do not run it for them.';
  throw new NotApproved({
    lines: [message, line],
    json: { approved: false, message, command: line },
  });
}

function runResult(view: RunView): Result {
  const { run, status, halt, branch, costUSD, tasks } = view;
  const totals = `${landedOf(view)} tasks have landed on ${branch}. Cost: ${formatCost(costUSD)}.`;
  const next = nextSteps(view).map(({ text, command }) => (command ? `${text}: ${command}` : text));
  return {
    lines: [
      `Run ${run}: ${status}. ${halt ? `${halt.message} ` : ''}${totals}`,
      ...section(
        'Needs attention',
        attention(view).map(({ text }) => text),
      ),
      ...section('Not landed', table(tasks.filter(({ state }) => state !== 'merged').map(taskRow))),
      ...section('What the user can do next', next),
    ],
    json: runJson(view),
  };
}

const startCommand = ({ spec }: Proposal) => [
  ...['run', spec.planFile, '--detach'],
  ...(spec.overrides.alongside ? ['--alongside'] : []),
];

export class Tools {
  /** Only what this server has proposed can be started, so a model cannot alter a proposal. */
  private readonly proposals = new Map<string, Proposal>();

  constructor(private readonly cwd: string) {}

  checkPlan = ({ plan }: { plan: string }): Result => {
    const checked = checkPlan(resolve(this.cwd, plan));
    const { tasks, tiers, diagnostics } = checked;
    const found = diagnostics.map(
      ({ file = plan, line = 1, severity, message }) => `${file}:${line}: ${severity}: ${message}`,
    );
    const shape = `${count(tasks.length, 'task')} in ${count(tiers.length, 'tier')}`;
    return {
      lines: [`${plan}: ${shape}, ${count(found.length, 'diagnostic')}.`, ...found],
      json: checked,
    };
  };

  proposeRun = async ({ plan, alongside }: { plan: string; alongside?: boolean }) => {
    const overrides = alongside ? { alongside } : {};
    const proposal = await proposeRun({ plan: resolve(this.cwd, plan), cwd: this.cwd, overrides });
    this.proposals.set(proposal.hash, proposal);
    const earlier = await this.earlierRun(proposal);
    return {
      lines: [...earlier, ...proposalLines(proposal), `proposal: ${proposal.hash}`],
      json: { ...proposalJson(proposal), earlierRun: earlier[0] ?? null },
    };
  };

  startRun = this.gated(async ({ proposal: hash }: { proposal: string }, call) => {
    const proposal = this.proposals.get(hash);
    if (!proposal) throw new Refusal('There is no such proposal. Call propose_run first.');
    const { spec, estimateUSD } = proposal;
    const tasks = count(spec.tasks.filter(({ done }) => !done).length, 'task');
    const question = [
      `Run ${tasks} on the branch ${spec.branch}, at an estimated ${formatCost(estimateUSD)}?`,
      ...(await this.earlierRun(proposal)),
      ...proposalInForm(proposal),
    ];
    const start = await approveRun(proposal, async () => {
      await requireApproval(call, question, startCommand(proposal));
      return proposal;
    });
    // One approval starts one run, even if the model has asked twice at once.
    if (!start || !this.proposals.delete(hash))
      throw new Refusal('This proposal has been started already.');
    return runResult(await start.detached());
  });

  runStatus = async ({ run }: { run?: string }) => runResult(await showRun({ cwd: this.cwd, run }));

  waitForRun = async ({ run, timeout }: { run?: string; timeout: number }, call: Call) => {
    const ended = new AbortController();
    const end = () => ended.abort();
    const timer = setTimeout(end, timeout * 1000);
    call.signal.addEventListener('abort', end);
    return waitForRun({ cwd: this.cwd, run, signal: ended.signal })
      .then(runResult)
      .finally(() => clearTimeout(timer));
  };

  steerTask = this.gated(async ({ run, task: id, action, text }: Steering, call) => {
    const view = await showRun({ cwd: this.cwd, run });
    const task = view.tasks.find((each) => each.id === id);
    if (!task) throw new Refusal(`Run ${view.run} has no task ${id}.`);
    if (action === 'tell' && !text?.trim()) throw new Refusal('`tell` needs a `text`.');
    const command: TaskCommand =
      action === 'tell' ? { kind: action, task: id, text: text ?? '' } : { kind: action, task: id };
    const typed = [
      'task',
      action,
      '--run',
      view.run,
      '--detach',
      '--',
      id,
      ...('text' in command ? [command.text] : []),
    ];

    const name = `task ${id} (${task.name}) of "${view.spec.title}"`;
    const stoppedBy = view.halt?.reason;
    const question: Line[] = [];
    if (action === 'skip') question.push(`Skip ${name}? The run continues without its work.`);
    if (action === 'accept') {
      question.push(task.manual ? `Mark ${name} as done?` : `Land the work of ${name} as it is?`);
      question.push(...[task.error ?? task.waiting?.message ?? []].flat());
      const unseen = await unseenChanges(view, id);
      if (unseen.length > 0)
        question.push(`This includes uncommitted changes to ${listOf(unseen)}.`);
    }
    // The person stopped this run on purpose, so only they can let it continue.
    if (stoppedBy === 'cancelled' || stoppedBy === 'paused') {
      question.push(
        `The run was ${stoppedBy}. Resume it, to ${action} ${name}?`,
        ...(text ? [text] : []),
      );
    }
    if (question.length > 0) {
      await requireApproval(call, question, typed);
      await this.requireUnchanged(view, ({ tasks }) => {
        const now = tasks.find((each) => each.id === id);
        return action === 'accept' && [now?.state, now?.attempt, now?.turn];
      });
    }
    const approve = (changed: Proposal) =>
      requireApproval(call, [describeChange(view), ...proposalInForm(changed)], typed);
    const { cwd } = this;
    return runResult(
      await steerRun({ cwd, run: view.run, commands: [command], approve, detach: true }),
    );
  });

  mergeRun = this.gated(async ({ run }: { run?: string }, call) => {
    const view = await showRun({ cwd: this.cwd, run });
    if (!canMerge(view)) throw new Refusal(`Run ${view.run} has no finished work to merge.`);
    const typed = ['runs', 'merge', view.run];
    const question = [
      `Merge ${view.branch} into ${view.spec.baseBranch}? ${landedOf(view)} tasks have landed.`,
      ...section(
        'Needs your attention',
        attention(view).map(({ text }) => text),
      ),
    ];
    const ask = async (lines: Line[]) => {
      await requireApproval(call, lines, typed);
      await this.requireUnchanged(view, ({ tipSha }) => tipSha);
      return true;
    };
    await ask(question);
    const approve = (proposal: Proposal) =>
      ask([describeImport(view), ...proposalInForm(proposal)]);
    const result = await mergeRun({ cwd: this.cwd, run: view.run, signal: call.signal, approve });
    return { lines: [result.message], json: { ...result, run: runJson(result.run) } };
  });

  /**
   * Wraps a tool that changes a run. A call from one of a run's own agents or commands is refused
   * before the user is asked.
   */
  private gated<Args>(perform: (args: Args, call: Call) => Promise<Result>) {
    return async (args: Args, call: Call): Promise<Result> => {
      refuseFromJob(await stateFolder(this.cwd));
      return perform(args, call).catch((error: unknown) => {
        if (error instanceof NotApproved) return error.result;
        throw error;
      });
    };
  }

  /**
   * Throws if the run has changed since the user was shown it. A model can call other tools while
   * the user decides, and so change what they are approving.
   */
  private async requireUnchanged(shown: RunView, pick: (view: RunView) => unknown): Promise<void> {
    const now = await showRun({ cwd: this.cwd, run: shown.run });
    if (JSON.stringify(pick(now)) === JSON.stringify(pick(shown))) return;
    throw new Refusal('The run changed while the user was deciding, so nothing was done.');
  }

  private async earlierRun({ spec }: Proposal): Promise<string[]> {
    const earlier = (await haltedRunOf(spec.planFile)) ?? (await unmergedRunOf(spec.planFile));
    return earlier ? [describeEarlierRun(earlier)] : [];
  }
}

const describeImport = ({ run }: RunView) =>
  `Run ${run} was imported, and merging it runs its code on this machine. Approve it here?`;

const describeChange = ({ run }: RunView) =>
  `The plan or the config of run ${run} is not what was last approved here. Continue with this?`;
