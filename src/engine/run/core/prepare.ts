// Which task's worktree is set up while its needs are still at work.
import { lowestFree, slotsOf, type Action, type Activity } from './activity';
import { usesContainers } from './runner';
import { firstSlots } from './slots';
import { mayStart } from './starts';
import { hasLanded, needsOf, type RunState, type TaskState } from './state';

const isUnderWay = (task: TaskState) =>
  hasLanded(task) || task.status === 'running' || task.status === 'completed';

/** Only with the settings that already trade the machine's work for time. At most one for each slot. */
export function prepareAhead(state: RunState, activity: Activity): Action | null {
  const { config, concurrency } = state.spec;
  const { setup, startEarly, verifySlots = 1 } = config.planloom;
  if (!setup || !(startEarly || verifySlots > 1) || usesContainers(config)) return null;
  const { prepared, working } = activity;
  const unused = [...prepared.keys()].filter((id) => state.tasks.get(id)?.status === 'pending');
  if (unused.length >= concurrency || working.size === 0) return null;
  const task = state.agenda.first(
    'unstarted',
    (next) =>
      !prepared.has(next.task.id) &&
      mayStart(state, next) &&
      needsOf(state, next).every(isUnderWay),
  );
  if (!task) return null;
  const taken = [...prepared.values(), ...slotsOf(activity, 'turn')];
  return { kind: 'prepare', task, slot: lowestFree(taken, firstSlots(state.spec).prepared) };
}
