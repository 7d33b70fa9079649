// The calls that start, resume, steer and end a run. The `approve…` calls serve a front end that
// shows a run while it is live. The library's calls are built on them, and wait for the run's end.
import { Refusal } from '../base/refusal';
import type { Command } from '../run/core/activity';
import type { ResumeChoices } from '../run/core/resume';
import type { Overrides } from '../run/core/spec';
import { inBackground, type Approved } from '../run/driver/background';
import {
  addProposedTasks,
  amendRun as applyAmendment,
  proposeAmendment,
  type AmendmentProposal,
} from '../run/operations/amend';
import { cancelRun as cancel } from '../run/operations/cancel';
import { exportRun as writeExport, type Exported } from '../run/operations/export';
import { approveImport, importRun as readExport } from '../run/operations/import';
import {
  mergeRun as merge,
  type MergeOptions as MergeControls,
  type MergeResult,
} from '../run/operations/merge';
import { propose } from '../run/operations/propose';
import { proposeResume, resumeRun as resume } from '../run/operations/resume';
import { listRuns as list, showRun as show } from '../run/operations/runs';
import { startRun } from '../run/operations/start';
import { steer } from '../run/operations/steer';
import { waitForRun as wait } from '../run/operations/wait';
import { findRun } from '../run/storage/runs';
import type { Proposal, ResumeProposal } from '../run/view/proposal';
import type { RunHandle, RunView } from '../run/view/run-view';

/**
 * Proposes again after an edit, with the choices that the user made while approving. Null if
 * nothing is left to approve.
 */
export type ProposeAgain = (chosen?: Overrides) => Promise<Proposal | null>;

/**
 * The approval step. It shows a proposal, and resolves to the one that the user finally approves,
 * or to undefined if they decline.
 */
export type Gate = (
  proposal: Proposal,
  proposeAgain: ProposeAgain,
) => Promise<Proposal | undefined>;

/** Starts what was approved. It is a separate step, so that a caller can show progress or trap Ctrl-C. */
export interface Start<Handle = RunHandle> {
  (): Promise<Handle>;
  /** Starts it in a background process instead, which outlives this one. */
  detached: () => Promise<RunView>;
}

const startOf = <Handle>(approved: Approved, here: () => Promise<Handle>): Start<Handle> =>
  Object.assign(here, { detached: () => inBackground(approved) });

const resuming = (proposal: ResumeProposal, request: ResumeChoices) =>
  startOf({ kind: 'resume', proposal, request }, () => resume(proposal, request));

/** Takes a new run through the gate. Resolves to null if the user declines. */
export async function approveRun(proposal: Proposal, gate: Gate): Promise<Start | null> {
  const { planFile, overrides, checkout } = proposal.spec;
  const approved = await gate(proposal, (chosen) =>
    propose(planFile, { ...overrides, ...chosen }, checkout),
  );
  return approved ? startOf({ kind: 'start', proposal: approved }, () => startRun(approved)) : null;
}

/** Takes a resume through the gate if the plan or the config changed. Null if the user declines. */
export async function approveResume(
  proposal: ResumeProposal,
  choices: ResumeChoices,
  gate: Gate,
): Promise<Start | null> {
  if (!proposal.changed) return resuming(proposal, choices);
  let latest = proposal;
  const changed = await gate(proposal.changed, async () => {
    latest = await proposeResume(proposal.run.spec.checkout, proposal.run.run);
    return latest.changed;
  });
  return changed ? resuming({ ...latest, changed }, choices) : null;
}

/**
 * Takes an amendment through the gate, whose last argument returns the latest one. Resolves to null
 * if the user declines. Applying the amendment gives a handle only if the run had to be resumed.
 */
export async function approveAmendment(
  amendment: AmendmentProposal,
  gate: (...args: [...Parameters<Gate>, latest: () => AmendmentProposal]) => ReturnType<Gate>,
): Promise<Start<RunHandle | null> | null> {
  const { run, spec } = amendment.run;
  let latest = amendment;
  const proposeAgain = async () => (latest = await proposeAmendment(spec.checkout, run)).proposal;
  const approved = await gate(amendment.proposal, proposeAgain, () => latest);
  return approved ? startOf({ kind: 'amend', ...latest }, () => applyAmendment(latest)) : null;
}

export interface FollowOptions {
  onChange?: (view: RunView) => void;
  /** Aborting it cancels the run. */
  signal?: AbortSignal;
}

/** Reports a run's changes until it has succeeded or halted. */
export function followRun(
  handle: RunHandle,
  { onChange, signal }: FollowOptions,
): Promise<RunView> {
  if (onChange) handle.onChange(() => onChange(handle.view()));
  if (signal?.aborted) handle.cancel();
  signal?.addEventListener('abort', handle.cancel);
  return handle.finished.finally(() => signal?.removeEventListener('abort', handle.cancel));
}

export interface DriveOptions extends FollowOptions {
  /** A background process drives the run, and the call returns as soon as that has started it. */
  detach?: boolean;
}

const driveRun = async (start: Start, options: DriveOptions) =>
  options.detach ? start.detached() : followRun(await start(), options);

/** A gate that asks once. Only `true` approves, since a JavaScript caller may return anything. */
const askOnce =
  (approve: (proposal: Proposal) => unknown): Gate =>
  async (proposal) =>
    (await approve(proposal)) === true ? proposal : undefined;

export interface SchedulerOptions extends DriveOptions {
  /** The plan's path. */
  plan: string;
  /** A path in the repository to run in, for a plan that is outside any repository. */
  cwd?: string;
  overrides?: Overrides;
  /** Nothing is created unless this returns true. */
  approve: (proposal: Proposal) => boolean | Promise<boolean>;
}

/** Says what a run would do, and starts nothing. Throws the `Refusal` that the run would. */
export const proposeRun = ({
  plan,
  overrides,
  cwd,
}: Pick<SchedulerOptions, 'plan' | 'cwd' | 'overrides'>): Promise<Proposal> =>
  propose(plan, overrides, cwd);

/** Runs a plan until it succeeds or halts. Throws a `Refusal` if nothing was started. */
export async function runScheduler(options: SchedulerOptions): Promise<RunView> {
  const { plan, cwd, overrides, approve, signal } = options;
  const start = await approveRun(await propose(plan, overrides, cwd), askOnce(approve));
  if (!start || signal?.aborted) {
    throw new Refusal('The run was not approved. Nothing was started.');
  }
  return driveRun(start, options);
}

export interface RunAddress {
  /** A path in the repository. The default is the current folder. */
  cwd?: string;
  /** The run's id. The default is the latest run. */
  run?: string;
}

export interface ResumeOptions extends RunAddress, DriveOptions, ResumeChoices {
  /**
   * Called only if the plan or the config changed. The resume is refused unless it returns true.
   * `mismatched` are the landed tasks that the plan no longer holds with the same id and text.
   */
  approve?: (changed: Proposal, landed: { mismatched: string[] }) => boolean | Promise<boolean>;
}

/** Continues a halted run. Throws a `Refusal` if nothing was started. */
export async function resumeRun(options: ResumeOptions = {}): Promise<RunView> {
  const { cwd, run, retry, goOn, confirmInterrupted, keepPartial, approve, signal } = options;
  if (keepPartial && !confirmInterrupted?.length) {
    throw new Refusal('keepPartial needs confirmInterrupted, to say whose work to keep.');
  }
  const proposal = await proposeResume(cwd ?? process.cwd(), run);
  const start = await approveResume(
    proposal,
    { retry, goOn, confirmInterrupted, keepPartial },
    askOnce((changed) => approve?.(changed, { mismatched: proposal.mismatched })),
  );
  if (!start) {
    throw new Refusal(
      'The plan or the config changed, and the change was not approved. Nothing was started.',
    );
  }
  if (signal?.aborted) throw new Refusal('The resume was cancelled. Nothing was started.');
  return driveRun(start, options);
}

export interface SteerOptions extends RunAddress, DriveOptions {
  commands: Command[];
  /** Called only if the run must be resumed, and its plan or config has changed. */
  approve?: (changed: Proposal) => boolean | Promise<boolean>;
}

/**
 * Sends commands to a run. A live run is returned as soon as it has accepted them. A run that had
 * ended is resumed, and returned when it ends again.
 */
export async function steerRun(options: SteerOptions): Promise<RunView> {
  const { cwd = process.cwd(), run, commands, approve, detach } = options;
  const handle = await steer(cwd, run, commands, { approve, detach });
  return handle ? followRun(handle, options) : show(cwd, run);
}

export interface AmendOptions extends RunAddress, DriveOptions {
  /** First writes the run's proposed tasks into its plan. */
  addProposed?: boolean;
  /** `ignored` are the edits to tasks that have started. Nothing changes unless this returns true. */
  approve: (
    changed: Proposal,
    how: { changes: string[]; ignored: string[] },
  ) => boolean | Promise<boolean>;
}

/** Applies a changed plan or config to the tasks that have not started. Returns as `steerRun` does. */
export async function amendRun(options: AmendOptions): Promise<RunView> {
  const { cwd = process.cwd(), run, approve } = options;
  if (options.addProposed) await addProposedTasks(cwd, run);
  const amendment = await proposeAmendment(cwd, run);
  const { changes, ignored } = amendment;
  const gate = askOnce((changed) => approve(changed, { changes, ignored }));
  const apply = await approveAmendment(amendment, gate);
  if (!apply) throw new Refusal('The amendment was not approved. Nothing was changed.');
  if (options.detach) return apply.detached();
  const handle = await apply();
  return handle ? followRun(handle, options) : show(cwd, amendment.run.run);
}

export interface ListOptions extends Pick<RunAddress, 'cwd'> {
  /** Called for each run that is left out because its log cannot be read. */
  onDamaged?: (error: unknown) => void;
}

/** Lists a repository's runs, newest first. */
export const listRuns = ({ cwd, onDamaged }: ListOptions = {}): Promise<RunView[]> =>
  list(cwd ?? process.cwd(), onDamaged);

export const showRun = ({ cwd, run }: RunAddress = {}): Promise<RunView> =>
  show(cwd ?? process.cwd(), run);

export interface WaitOptions extends RunAddress {
  /** Aborting it ends the wait, and leaves the run going. */
  signal?: AbortSignal;
}

/** Resolves when the run has ended or needs a person, or when `signal` aborts. */
export const waitForRun = ({ cwd, run, signal }: WaitOptions = {}): Promise<RunView> =>
  wait(cwd ?? process.cwd(), run, signal);

/** Halts a run, whichever process drives it, and waits until its agents have exited. */
export const cancelRun = ({ cwd, run }: RunAddress = {}): Promise<RunView> =>
  cancel(cwd ?? process.cwd(), run);

export interface MergeOptions extends RunAddress, MergeControls {
  /** Called only for an imported run that has not been approved on this machine. */
  approve?: (proposal: Proposal) => boolean | Promise<boolean>;
}

/** Merges a finished run into its base branch. After a conflict is resolved, call it again. */
export async function mergeRun(options: MergeOptions = {}): Promise<MergeResult> {
  const { cwd = process.cwd(), run, approve, ...controls } = options;
  const stored = await findRun(cwd, run);
  await approveImport(stored, approve);
  return merge(cwd, stored.state.run, controls);
}

/** Writes a run that has stopped to `file`, with all of its work, for `importRun` in another clone. */
export const exportRun = ({ cwd, run, file }: RunAddress & { file: string }): Promise<Exported> =>
  writeExport(cwd ?? process.cwd(), run, file);

/** Adds an exported run to a repository. It does nothing there until it has been approved. */
export const importRun = ({
  cwd,
  file,
}: Pick<RunAddress, 'cwd'> & { file: string }): Promise<RunView> =>
  readExport(cwd ?? process.cwd(), file);
