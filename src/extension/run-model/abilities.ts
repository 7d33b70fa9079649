// What can be done with a run or a task. Menus read these names from a row's `contextValue`.
import type { RunView, TaskView } from '../../engine/run/view/run-view';

/** Agents go on when their engine dies, so a halted run can be live too. */
export const isLive = ({ status, tasks }: RunView) =>
  status === 'running' || tasks.some(({ state }) => state === 'running');

export const RUN_ABILITIES = {
  cancel: isLive,
  resume: ({ status }) => status === 'halted',
  report: ({ report }) => report !== null,
  changes: ({ tipSha, spec }) => tipSha !== spec.baseSha,
  pullRequest: ({ status }) => status === 'succeeded',
  cleanUp: (view) => !isLive(view),
} satisfies Record<string, (view: RunView) => boolean>;

export const TASK_ABILITIES = {
  goTo: () => true,
  log: ({ log }) => log !== null,
  worktree: ({ worktree }) => worktree !== null,
  changes: ({ commits, worktree }) => commits.length > 0 || worktree !== null,
  retry: ({ state }) => ['failed', 'conflict', 'interrupted'].includes(state),
  review: ({ state }) => state === 'conflict',
} satisfies Record<string, (task: TaskView) => boolean>;

/** Such as `task.goTo task.log`. */
export const abilitiesOf = <T>(
  kind: string,
  abilities: Record<string, (subject: T) => boolean>,
  subject: T,
) =>
  Object.entries(abilities)
    .flatMap(([name, holds]) => (holds(subject) ? `${kind}.${name}` : []))
    .join(' ');
