import { dirname, join } from 'node:path';
import { readState } from './journal';
import type { Lease, LockRequest } from './leases';
import { lockProblem, removeDeadLeases } from './lock';

/** Its holder died in a merge, or before its run's first event, so it has no agent to protect. */
function guardsNothing({ file, owner, alive }: Lease): boolean {
  if (!owner?.run || alive) return false;
  if (owner.purpose === 'merge') return true;
  return owner.purpose === 'run' && readState(join(dirname(file), owner.run)) === null;
}

/** Why a new run, or else `request`, would be refused once such leases are cleared. */
export const lockObstacle = (stateFolder: string, request?: LockRequest) =>
  lockProblem(stateFolder, request, guardsNothing);

export const clearUnstartedLock = (stateFolder: string) =>
  void removeDeadLeases(stateFolder, guardsNothing);
