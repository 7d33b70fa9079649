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
  /** It resumes a halted run whose plan or config has changed. */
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
  /** Set when it amends a run: a sentence for each change that applies, and each that is too late. */
  amendment?: { changes: string[]; ignored: string[] };
  /** The cap to offer for each task, where a model may have no price. */
  capTokens: number | null;
}

/** `button` names the step that leads on from it. */
export type ShownProblem = Problem & { button?: string };

/** A `void` gate stays void until a new proposal opens it again. */
export type GateState =
  { is: 'open' } | { is: 'busy' } | { is: 'void'; reason: string; problems: ShownProblem[] };

export interface ApprovalModel {
  proposal: ShownProposal;
  /** The switch's modes, the current one included. One with a `whyNot` cannot be chosen. */
  modes: { mode: Mode; whyNot: string | null }[];
  state: GateState;
}

/** `hash` names the proposal that the user had before them. */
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
