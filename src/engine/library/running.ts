import { Refusal } from '../base/refusal';
import { amendRun as amend, proposeAmendment } from '../run/operations/amend';
import { propose } from '../run/operations/propose';
import { proposeResume, resumeRun as resume } from '../run/operations/resume';
import { showRun } from '../run/operations/runs';
import { startRun } from '../run/operations/start';
import { steer } from '../run/operations/steer';
import type { RunHandle } from '../run/view/handle';
import type {
  AmendOptions,
  FollowOptions,
  SteerOptions,
  ResumeOptions,
  SchedulerOptions,
} from './types/options';
import type { RunView } from './types/run';

/** Runs a plan to its end or to a halt. It throws a `Refusal` when nothing was started. */
export async function runScheduler(options: SchedulerOptions): Promise<RunView> {
  const { plan, cwd, overrides, approve, signal } = options;
  const proposal = await propose(plan, overrides, cwd);
  if ((await approve(proposal)) !== true || signal?.aborted) {
    throw new Refusal('The run was not approved. Nothing was started.');
  }
  return follow(await startRun(proposal), options);
}

/** Goes on with a halted run. It throws a `Refusal` when nothing was started. */
export async function resumeRun(options: ResumeOptions = {}): Promise<RunView> {
  const { cwd, run, retry, goOn, confirmInterrupted, keepPartial, approve, signal } = options;
  if (keepPartial && !confirmInterrupted?.length) {
    throw new Refusal('keepPartial needs confirmInterrupted, to say whose work to keep.');
  }
  const proposal = await proposeResume(cwd ?? process.cwd(), run);
  const { changed, mismatched } = proposal;
  if (changed && (await approve?.(changed, { mismatched })) !== true) {
    throw new Refusal(
      'The plan or the config changed, and the change was not approved. Nothing was started.',
    );
  }
  if (signal?.aborted) throw new Refusal('The resume was cancelled. Nothing was started.');
  return follow(await resume(proposal, { retry, goOn, confirmInterrupted, keepPartial }), options);
}

/**
 * Sends commands to a run. A live run is returned once it has taken them. One that had ended is
 * resumed, and returned at its next end.
 */
export async function steerRun(options: SteerOptions): Promise<RunView> {
  const { cwd = process.cwd(), run, commands, approve } = options;
  const handle = await steer(cwd, run, commands, { approve });
  return handle ? follow(handle, options) : showRun(cwd, run);
}

/** Applies a changed plan or config to the tasks that have not started. It returns as `steerRun` does. */
export async function amendRun(options: AmendOptions): Promise<RunView> {
  const { cwd = process.cwd(), run, approve } = options;
  const amendment = await proposeAmendment(cwd, run);
  const { proposal, changes, ignored } = amendment;
  if ((await approve(proposal, { changes, ignored })) !== true) {
    throw new Refusal('The amendment was not approved. Nothing was changed.');
  }
  const handle = await amend(amendment);
  return handle ? follow(handle, options) : showRun(cwd, amendment.run.run);
}

function follow(handle: RunHandle, { onChange, signal }: FollowOptions): Promise<RunView> {
  if (onChange) handle.onChange(() => onChange(handle.view()));
  if (signal?.aborted) handle.cancel();
  signal?.addEventListener('abort', handle.cancel);
  return handle.finished.finally(() => signal?.removeEventListener('abort', handle.cancel));
}
