import type { AgentInfo } from '../../agents/agent';
import type { Problem } from '../../base/refusal';
import type { TextEdit } from '../../base/text';
import type { Critique } from '../../plan/critique/critique-plan';
import type { RunSpec } from '../core/spec';
import type { RunView } from './run-view';

/** What the user approves. Making one creates nothing. */
export interface Proposal {
  /**
   * A hash of the plan's text, the base commit and the config. If one changes, the proposal is
   * void.
   */
  hash: string;
  /** The run that it would resume, which keeps its base commit. Null for a new run. */
  resumes: string | null;
  planText: string;
  spec: RunSpec;
  agents: AgentInfo[];
  /** The sum of the estimates of the tasks that will run. */
  estimateUSD: number;
  /** One for each of `agents`. */
  estimates: Estimate[];
  warnings: Problem[];
  critique: Critique;
  /** Paths changed in the checkout, which the run will not see. */
  uncommitted: string[];
  /** A `setup` command to offer, when there is a lockfile and none is set. */
  suggestedSetup: string | null;
  /** Null until a task has been completed in this repository. */
  forecast: Forecast | null;
  /**
   * The expected speed-up over running one task at a time. Null if the plan is too large to
   * estimate.
   */
  speedUp: number | null;
  offers: Offer[];
  /** The tasks that the run which it resumes has landed. */
  landed: string[];
  /** That run's other tasks that need no agent: their work is done, or they were skipped. */
  finished: string[];
}

export interface Forecast {
  wallMs: number;
  oneAtATimeMs: number;
  /** How many earlier tasks the forecast is based on. */
  tasks: number;
}

/** A change to the config or the plan that would help this run. The approval page offers it. */
export interface Offer {
  id: string;
  title: string;
  detail: string;
  /** A sentence for each thing that it changes, if there are several. */
  changes?: string[];
  edits?: TextEdit[];
  settings: { path: string[]; value: string | number | boolean }[];
}

/** What one task is expected to cost with an agent, and where that figure comes from. */
export interface Estimate {
  agent: string;
  usd: number;
  source: 'config' | 'history' | 'guess' | 'no-model';
  /** How many earlier tasks `history` took the median of. */
  tasks: number;
  /** Whether it was lowered to the cap on one agent. */
  capped: boolean;
}

/** What resuming would do, and what it has to be told first. */
export interface ResumeProposal {
  run: RunView;
  /** The interrupted tasks, each of which must be confirmed. */
  interrupted: string[];
  /** The failed tasks, which run again only if the user asks. */
  failed: string[];
  /** The conflicting tasks, each of which must be resolved or retried. */
  conflicts: string[];
  /** Set when the plan or the config changed, and so must be approved again. */
  changed: Proposal | null;
  /** What the user should be told before the run resumes. */
  notice: string | null;
  /** Landed tasks that the changed plan no longer holds with the same id and text. */
  mismatched: string[];
}
