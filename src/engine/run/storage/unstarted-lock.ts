import { join } from 'node:path';
import { readState } from './journal';
import { lockHolder, lockProblem, removeDeadLock } from './lock';

/** Its holder died before its run's first event, so there is nothing to resume or to protect. */
function neverStarted(stateFolder: string): boolean {
  const holder = lockHolder(stateFolder);
  if (!holder?.run || holder.alive || holder.purpose !== 'run') return false;
  return readState(join(stateFolder, holder.run)) === null;
}

export const lockObstacle = (stateFolder: string) =>
  neverStarted(stateFolder) ? null : lockProblem(stateFolder);

export function clearUnstartedLock(stateFolder: string): void {
  if (neverStarted(stateFolder)) removeDeadLock(stateFolder);
}
