import { count, listOf, tasksLabel } from '../../base/words';
import { quoteCommand } from '../../platform/shell';
import type { TaskStatus } from '../core/task';
import { describeWait } from './attention';
import type { BaseStatus } from './base';
import type { RunView, TaskView } from './run-view';

export interface Step {
  text: string;
  command?: string;
}

/** A run that has succeeded or has paused, with something on its branch. */
export const canMerge = ({ status, halt, tipSha, spec }: RunView) =>
  tipSha !== spec.baseSha &&
  (status === 'succeeded' || (status === 'halted' && halt?.reason === 'paused'));

const step = (text: string, command: string[]): Step => ({ text, command: quoteCommand(command) });

/** What can be done with a finished run's branch. Without `status`, it goes by the log alone. */
function lastSteps(view: RunView, status?: BaseStatus): Step[] {
  const { run, branch, spec, forkSha, baseConflict, pullRequests } = view;
  const base = status ? status.base : spec.baseBranch;
  const merge = ['planloom', 'runs', 'merge', run];
  const pr = ['planloom', 'runs', 'pr', run];
  if (baseConflict) {
    const { paths, worktree, report } = baseConflict;
    const files = count(paths.length, 'file');
    const add = ['git', '-C', worktree, 'add', '--all'];
    return [
      { text: `Resolve the conflict with ${base} in ${files}. The details are in ${report}` },
      step('Edit the unmerged files in this worktree, and mark them as resolved', add),
      step('Then merge again', merge),
    ];
  }
  const range = `${forkSha.slice(0, 8)}..${branch}`;
  const review = step('Review what landed', ['git', 'log', '-p', range]);
  if (!canMerge(view)) return [review];
  if (status?.merged ?? view.mergedSha === view.tipSha) {
    return [{ ...review, text: `It is merged into ${base ?? spec.baseBranch}. ${review.text}` }];
  }
  const offer = status?.behind
    ? `${base} has moved by ${count(status.behind, 'commit')}. Catch up with it, and merge`
    : `Merge it into ${base}`;
  return [
    review,
    ...(base ? [step(offer, merge)] : []),
    step('Switch to the branch', ['git', 'switch', branch]),
    ...(pullRequests.length > 0 ? [] : [step('Open a pull request', pr)]),
  ];
}

const GROUPS: [string, ...TaskStatus[]][] = [
  ['Waiting', 'waiting'],
  ['Merged', 'merged'],
  ['Completed but unmerged', 'completed'],
  ['Conflict', 'conflict'],
  ['Failed', 'failed'],
  ['In flight', 'running', 'interrupted'],
  ['Not started', 'pending'],
  ['Skipped, or done before the run', 'skipped'],
];

/** The run's tasks by how far they got. Empty groups are left out. */
export const breakdown = ({ tasks }: RunView): { label: string; tasks: TaskView[] }[] =>
  GROUPS.map(([label, ...states]) => ({
    label,
    tasks: tasks.filter(({ state }) => states.includes(state)),
  })).filter((group) => group.tasks.length > 0);

/**
 * Whether the task can continue only after a person has acted. A failure that halts the run does
 * not count, since the halt is what the person hears of.
 */
export function needsPerson({ halt }: RunView, { state, waiting, repairing }: TaskView): boolean {
  if (waiting) return waiting.until === null;
  return (state === 'failed' || state === 'conflict') && !repairing && !halt;
}

/** Says in one sentence what a task needs a person for. It may quote an agent. */
export const describeNeed = (task: TaskView) =>
  describeWait(task) ||
  (task.state === 'conflict'
    ? `Task ${task.id} has a conflict in ${listOf(task.conflictingPaths)}.`
    : `Task ${task.id} failed: ${task.error}`);

/** The steps that the user can take next, given the run's current state. */
export function nextSteps(view: RunView, base?: BaseStatus): Step[] {
  const { run, status, halt, tasks } = view;
  if (status === 'running') {
    return [
      ...tasks.flatMap((task) =>
        needsPerson(view, task) || task.stopped ? stepsFor(run, task) : [],
      ),
      step('Follow it', ['planloom', 'runs', 'watch', run]),
      step('Halt it, and keep its work', ['planloom', 'runs', 'cancel', run]),
    ];
  }
  const amend = ['planloom', 'runs', 'amend', run, '--add-proposed'];
  const proposed =
    view.proposedTasks.length > 0 ? [step('Add the proposed tasks to the plan', amend)] : [];
  if (status === 'succeeded') return [...proposed, ...lastSteps(view, base)];
  const withState = (wanted: TaskStatus) => tasks.filter(({ state }) => state === wanted);
  const ids = (wanted: TaskStatus) => withState(wanted).map(({ id }) => id);
  const flag = (name: string, values: string[]) => (values.length > 0 ? [name, ...values] : []);
  // Work that failed on a broken base is checked again by any resume, and needs no new attempt.
  const failed = halt?.reason === 'base' ? [] : ids('failed');
  const interrupted = ids('interrupted');
  const resume = (...more: string[]) =>
    quoteCommand(['planloom', 'run', 'resume', run, ...flag('--retry', failed), ...more]);

  const steps: Step[] = withState('conflict').map(({ id, conflictReport }) => ({
    text: `Resolve the conflict in task ${id}. Your options are in ${conflictReport}`,
  }));
  steps.push(...tasks.flatMap((task) => stepsFor(run, task)));
  const overspent = tasks.some(({ errorType }) => errorType === 'budget_exceeded');
  if (halt?.reason === 'budget' || overspent) {
    steps.push({ text: 'Raise the limit under budgets in guardrail.config.yaml' });
  }
  if (halt?.reason === 'base') {
    steps.push({
      text: `Fix verify, or commit a fix on ${view.branch}: it fails without any task`,
    });
  }
  if (halt?.reason === 'error') steps.push({ text: 'Fix what stopped the run' });
  const rerun = (again: string[]) =>
    again.length > 0 ? `, and run ${tasksLabel(again)} again` : '';
  if (interrupted.length > 0) {
    const confirm = flag('--confirm-interrupted-tasks', interrupted);
    const them = tasksLabel(interrupted);
    steps.push(
      {
        text: `Continue ${them} from where it stopped${rerun(failed)}`,
        command: resume('--go-on', ...interrupted),
      },
      { text: `Or resume${rerun([...failed, ...interrupted])}`, command: resume(...confirm) },
      {
        text: `Or land what ${them} left, as it is`,
        command: resume(...confirm, '--keep-partial'),
      },
    );
  } else if (
    halt?.reason !== 'waiting' ||
    tasks.some(({ waiting }) => waiting?.reason === 'limit')
  ) {
    steps.push({ text: `Resume the run${rerun(failed)}`, command: resume() });
  }
  return [...steps, ...proposed, ...(canMerge(view) ? lastSteps(view, base) : [])];
}

/** What a person can do for a task that waits, or that has failed with work in its worktree. */
function stepsFor(
  run: string,
  { id, state, waiting, stopped, commands, worktree }: TaskView,
): Step[] {
  const offer = (kind: 'tell' | 'accept' | 'skip', text: string): Step[] => {
    const command = ['planloom', 'task', kind, id, ...(kind === 'tell' ? ['...'] : [])];
    return commands.includes(kind) ? [step(text, [...command, '--run', run])] : [];
  };
  if (state === 'conflict')
    return offer('tell', `Have the agent of task ${id} resolve its conflict`);
  if ((state === 'failed' || stopped) && worktree) {
    return [
      ...offer('tell', `Tell the agent of task ${id} how to continue`),
      ...offer('accept', 'Or fix its worktree yourself, then check and land that'),
    ];
  }
  if (!waiting || waiting.reason === 'limit') return [];
  if (waiting.reason === 'manual') {
    return [...offer('accept', `Do task ${id}, then mark it done`), ...offer('skip', 'Or skip it')];
  }
  return [...offer('tell', `Answer task ${id}`), ...offer('accept', 'Or accept its work as it is')];
}
