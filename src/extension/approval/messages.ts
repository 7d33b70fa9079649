import type { Problem } from '../../engine/api/basics';
import type { Critique, Mode } from '../../engine/api/plans';
import type { Offer, RunTask } from '../../engine/api/runs';
import type { Drawing } from '../graph/drawing';

export type TaskRow = Omit<RunTask, 'scripts'> & {
  estimate: string;
  /** What the `shell` agent would run. Empty for any other agent. */
  commands: string[];
};

/** A proposal, as the page shows it. */
export interface ShownProposal {
  hash: string;
  title: string;
  summary: string;
  /** Whether the proposal is for an existing run whose plan or config has changed. */
  resumes: boolean;
  mode: Mode;
  modeReason: string;
  drawing: Drawing;
  facts: { label: string; lines: string[] }[];
  tasks: TaskRow[];
  warnings: Problem[];
  critique: Critique;
  /** The agent that can be asked to challenge the critique. */
  advisor: string | null;
  /** The repository has no config yet. */
  offersSetUp: boolean;
  suggestedSetup: string | null;
  offers: Offer[];
  /** The agent that a manual task can be given to. */
  agent: string | null;
  /** Set for an amendment. It describes each change that applies, and each that comes too late. */
  amendment?: { changes: string[]; ignored: string[] };
  /** The token cap to offer for each task. It is null unless a model may have no known price. */
  capTokens: number | null;
}

/** `button` is the label of an action that helps to solve the problem. */
export type ShownProblem = Problem & { button?: string };

/**
 * The state of the approval page. `void` means that the proposal is out of date, and lasts until a
 * new one is made.
 */
export type GateState =
  { is: 'open' } | { is: 'busy' } | { is: 'void'; reason: string; problems: ShownProblem[] };

export interface ApprovalModel {
  proposal: ShownProposal;
  /** The modes to offer, including the current one. A mode with a `whyNot` cannot be chosen. */
  modes: { mode: Mode; whyNot: string | null }[];
  state: GateState;
}

/**
 * A message from the page. `hash` identifies the proposal that was on screen when the user
 * approved.
 */
export type ApprovalRequest =
  | { do: 'approve'; hash: string }
  | { do: 'switch'; to: Mode }
  | { do: 'decline' | 'propose-again' | 'annotate' | 'critique' | 'add-setup' | 'cap-tokens' }
  | { do: 'set-up' }
  | { do: 'name-branch' }
  | { do: 'take-offer'; id: string }
  | { do: 'assign'; id: string; manual: boolean }
  | { do: 'next-step'; problem: Problem }
  | { do: 'go-to-task'; id: string }
  | { do: 'go-to-place'; place: Required<Problem>['place'] };
