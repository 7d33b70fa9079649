import { Refusal } from '../base/refusal';
import { propose } from '../run/operations/propose';
import { proposeResume, resumeRun as resume } from '../run/operations/resume';
import { startRun } from '../run/operations/start';
import type { RunHandle } from '../run/view/handle';
import type { FollowOptions, ResumeOptions, SchedulerOptions } from './types/options';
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
  const { cwd, run, retry, confirmInterrupted, keepPartial, approve, signal } = options;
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
  return follow(await resume(proposal, { retry, confirmInterrupted, keepPartial }), options);
}

function follow(handle: RunHandle, { onChange, signal }: FollowOptions): Promise<RunView> {
  if (onChange) handle.onChange(() => onChange(handle.view()));
  if (signal?.aborted) handle.cancel();
  signal?.addEventListener('abort', handle.cancel);
  return handle.finished.finally(() => signal?.removeEventListener('abort', handle.cancel));
}
