import { count, tasksLabel } from '../../base/words';
import { quoteCommand } from '../../platform/shell';
import type { TaskStatus } from '../core/task';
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
      { text: `Resolve the conflict with ${base} in ${files}. It is laid out in ${report}` },
      step('Edit the unmerged files in this worktree, and mark them as resolved', add),
      step('Then go on', merge),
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

/** What takes this run to its end from where it stands. */
export function nextSteps(view: RunView, base?: BaseStatus): Step[] {
  const { run, status, halt, tasks } = view;
  if (status === 'running') return [{ text: 'To halt it', command: `planloom runs cancel ${run}` }];
  if (status === 'succeeded') return lastSteps(view, base);
  const withState = (wanted: TaskStatus) => tasks.filter(({ state }) => state === wanted);
  const ids = (wanted: TaskStatus) => withState(wanted).map(({ id }) => id);
  const flag = (name: string, values: string[]) => (values.length > 0 ? [name, ...values] : []);
  const [failed, interrupted] = [ids('failed'), ids('interrupted')];
  const resume = (...more: string[]) =>
    quoteCommand(['planloom', 'run', 'resume', run, ...flag('--retry', failed), ...more]);

  const steps: Step[] = withState('conflict').map(({ id, conflictReport }) => ({
    text: `Resolve the conflict in task ${id}. The ways out are in ${conflictReport}`,
  }));
  steps.push(...tasks.flatMap((task) => waysOn(run, task)));
  const overspent = tasks.some(({ errorType }) => errorType === 'budget_exceeded');
  if (halt?.reason === 'budget' || overspent) {
    steps.push({ text: 'Raise the limit under budgets in guardrail.config.yaml' });
  }
  if (halt?.reason === 'error') steps.push({ text: 'Fix what stopped the run' });
  const rerun = (again: string[]) =>
    again.length > 0 ? `, and run ${tasksLabel(again)} again` : '';
  if (interrupted.length > 0) {
    const confirm = flag('--confirm-interrupted-tasks', interrupted);
    const them = tasksLabel(interrupted);
    steps.push(
      {
        text: `Carry ${them} on from where it stopped${rerun(failed)}`,
        command: resume('--go-on', ...interrupted),
      },
      { text: `Or go on${rerun([...failed, ...interrupted])}`, command: resume(...confirm) },
      {
        text: `Or land what ${them} left, as it is`,
        command: resume(...confirm, '--keep-partial'),
      },
    );
  } else if (
    halt?.reason !== 'waiting' ||
    tasks.some(({ waiting }) => waiting?.reason === 'limit')
  ) {
    steps.push({ text: `Go on${rerun(failed)}`, command: resume() });
  }
  return canMerge(view) ? [...steps, ...lastSteps(view, base)] : steps;
}

/** What a person can do for a task that waits, or that has failed with work in its worktree. */
function waysOn(run: string, { id, state, waiting, commands, worktree }: TaskView): Step[] {
  const offer = (kind: 'tell' | 'accept' | 'skip', text: string): Step[] => {
    const command = ['planloom', 'task', kind, id, ...(kind === 'tell' ? ['...'] : [])];
    return commands.includes(kind) ? [step(text, [...command, '--run', run])] : [];
  };
  if (state === 'conflict') return offer('tell', 'Or have its agent resolve it');
  if (state === 'failed' && worktree) {
    return [
      ...offer('tell', `Tell the agent of task ${id} how to go on`),
      ...offer('accept', 'Or fix its worktree yourself, and take that'),
    ];
  }
  if (!waiting || waiting.reason === 'limit') return [];
  if (waiting.reason === 'manual') {
    return [
      ...offer('accept', `Do task ${id}, then mark it done`),
      ...offer('skip', 'Or leave it out'),
    ];
  }
  return [
    ...offer('tell', `Answer task ${id}`),
    ...offer('accept', 'Or take its work as it stands'),
  ];
}
