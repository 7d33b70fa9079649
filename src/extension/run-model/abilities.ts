// What can be done with a run or a task. Menus read these names from a row's `contextValue`.
import {
  canMerge,
  needsPerson,
  whyNotOpened,
  type RunView,
  type TaskView,
} from '../../engine/api/runs';

/** Agents keep running when their engine dies, so a halted run can be live too. */
export const isLive = ({ status, tasks }: RunView) =>
  status === 'running' || tasks.some(({ state }) => state === 'running');

/** Of the tasks that need a person, those that have not failed get a card under "Needs You". */
export const hasCard = (task: TaskView, view: RunView) => !!task.waiting && needsPerson(view, task);

export const tasksWithCards = (view: RunView) => view.tasks.filter((task) => hasCard(task, view));

export const hasCards = (view: RunView) => tasksWithCards(view).length > 0;

/** A usage limit with no known reset ends only when the user lets the task continue. */
export const isAtLimit = (task: TaskView, view: RunView) =>
  hasCard(task, view) && task.waiting?.reason === 'limit';

const isStuck = ({ state }: TaskView) => ['failed', 'conflict', 'interrupted'].includes(state);

/** The tasks that need a person, and also those that halted the run or were interrupted. */
export const tasksForUser = (view: RunView) =>
  view.tasks.filter((task) => needsPerson(view, task) || (isStuck(task) && !task.repairing));

export const RUN_ABILITIES = {
  cancel: isLive,
  pause: ({ status, halt, pausing }) => status === 'running' && !halt && !pausing,
  resume: ({ status }) => status === 'halted',
  amend: ({ status }) => status !== 'succeeded',
  proposed: ({ proposedTasks }) => proposedTasks.length > 0,
  report: ({ report }) => report !== null,
  changes: ({ status, tipSha, forkSha }) => status === 'running' || tipSha !== forkSha,
  finished: ({ status }) => status === 'succeeded',
  merge: (view) => canMerge(view) && view.tipSha !== view.forkSha,
  cleanUp: (view) => !isLive(view),
} satisfies Record<string, (view: RunView) => boolean>;

const takes =
  (command: TaskView['commands'][number]) =>
  ({ commands }: TaskView) =>
    commands.includes(command);

export const TASK_ABILITIES = {
  goTo: () => true,
  log: ({ log }) => log !== null,
  agentLog: ({ log, agentLog }) => agentLog !== null && agentLog !== log,
  worktree: ({ worktree }) => worktree !== null,
  container: ({ container }) => container !== null,
  changes: ({ commits, worktree }) => commits.length > 0 || worktree !== null,
  review: ({ state }) => state === 'conflict',
  answer: hasCard,
  goOn: (task, view) =>
    takes('tell')(task) &&
    (task.state === 'interrupted' || task.state === 'failed' || isAtLimit(task, view)),
  stuck: isStuck,
  tell: takes('tell'),
  accept: takes('accept'),
  retry: takes('retry'),
  stop: takes('stop'),
  skip: takes('skip'),
  landWith: takes('land-with'),
  session: (task, view) => whyNotOpened(view, task) === null,
} satisfies Record<string, (task: TaskView, view: RunView) => boolean>;

export type TaskAbility = keyof typeof TASK_ABILITIES;

/** Whether each of a task's abilities holds now. */
export const abilityOf = (task: TaskView, view: RunView) => (ability: TaskAbility) =>
  TASK_ABILITIES[ability](task, view);

/** Builds a row's `contextValue` from the abilities that apply, such as `task.goTo task.log`. */
export const abilitiesOf = <T>(
  kind: string,
  abilities: Record<string, (subject: T, view: RunView) => boolean>,
  subject: T,
  view: RunView,
) =>
  Object.entries(abilities)
    .flatMap(([name, holds]) => (holds(subject, view) ? `${kind}.${name}` : []))
    .join(' ');
