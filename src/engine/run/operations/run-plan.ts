import { Refusal } from '../../base/refusal';
import type { Overrides } from '../core/spec';
import type { Proposal } from '../view/proposal';
import type { RunView } from '../view/run-view';
import { propose } from './propose';
import { startRun } from './start';

export interface SchedulerOptions {
  /** The plan's path. */
  plan: string;
  /** A path in the repository to run in, for a plan that lies in none. */
  cwd?: string;
  overrides?: Overrides;
  /** The one gate. Nothing is created unless this gives true. */
  approve: (proposal: Proposal) => boolean | Promise<boolean>;
  onChange?: (view: RunView) => void;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
}

/** Runs a plan to its end or to a halt. It throws a `Refusal` when nothing was started. */
export async function runScheduler(options: SchedulerOptions): Promise<RunView> {
  const { plan, cwd, overrides, approve, onChange, signal } = options;
  const proposal = await propose(plan, overrides, cwd);
  if ((await approve(proposal)) !== true || signal?.aborted) {
    throw new Refusal('The run was not approved. Nothing was started.');
  }
  const handle = await startRun(proposal);
  if (onChange) handle.onChange(() => onChange(handle.view()));
  if (signal?.aborted) handle.cancel();
  signal?.addEventListener('abort', handle.cancel);
  return handle.finished.finally(() => signal?.removeEventListener('abort', handle.cancel));
}
