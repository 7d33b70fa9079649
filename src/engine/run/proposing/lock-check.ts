import { join } from 'node:path';
import { lockHolder, lockProblem, removeDeadLock } from '../../store/lock';
import { readState } from '../journal';

/** Its holder died before its run's first event, so there is nothing to resume or to protect. */
function isStillborn(stateFolder: string): boolean {
  const holder = lockHolder(stateFolder);
  if (!holder?.run || holder.alive || holder.purpose !== 'run') return false;
  return readState(join(stateFolder, holder.run)) === null;
}

export const lockObstacle = (stateFolder: string) =>
  isStillborn(stateFolder) ? null : lockProblem(stateFolder);

export function clearStillbornLock(stateFolder: string): void {
  if (isStillborn(stateFolder)) removeDeadLock(stateFolder);
}
