import type { TaskView } from './run-view';

/** The tasks that have landed, or were ticked before the run. One that the user skipped is not done. */
export const doneCount = (tasks: TaskView[]) =>
  tasks.filter(({ state, leftOut }) => state === 'merged' || (state === 'skipped' && !leftOut))
    .length;
