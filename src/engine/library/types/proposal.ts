import type { Config } from './config';
import type { Edge, Mode, Problem, Span } from './plan';

/** What the user approves. Making one creates nothing. */
export interface Proposal {
  /** Of the plan's text, the base commit and the config. If one changes, the proposal is void. */
  hash: string;
  /** The run that it would go on with. Null for a new run. */
  resumes: string | null;
  planText: string;
  spec: RunSpec;
  agents: AgentInfo[];
  /** The sum of the estimates of the tasks that will run. */
  estimateUSD: number;
  warnings: Problem[];
  critique: Critique;
  /** Paths changed in the checkout, which the run will not see. */
  uncommitted: string[];
  /** A `setup` command to offer, when there is a lockfile and none is set. */
  suggestedSetup: string | null;
}

/** Choices made for one run, over the config. */
export interface Overrides {
  agent?: string;
  maxParallel?: number;
  keepGoing?: boolean;
  noPullRequests?: boolean;
  /** A cap in tokens for each built-in agent that has none of its own. */
  capTokens?: number;
  /** The name of the run's branch, which must not exist yet. */
  branch?: string;
  /** Runs only these tasks or ranges, and what they need, and then pauses. */
  only?: string[];
  /** Runs beside other live runs. */
  alongside?: boolean;
  /** `local`, `docker` or `kubernetes`. */
  runner?: string;
}

/** Everything that a run executes. */
export interface RunSpec {
  title: string;
  mode: Mode;
  modeReason: string;
  concurrency: number;
  /** In written order. */
  tasks: RunTask[];
  tiers: string[][];
  workstreams: Workstream[];
  prStrategy: 'bundled' | 'one-per-workstream' | null;
  checkout: string;
  /** Absolute. */
  planFile: string;
  /** Repository-relative. Null for a plan that lies outside the checkout. */
  planPath: string | null;
  planHash: string;
  configHash: string;
  /** The plan's `file-overlap` warnings. */
  overlaps: string[];
  /** The parts of the plan that every prompt holds. */
  shared: Span[];
  baseSha: string;
  /** Null on a detached HEAD. */
  baseBranch: string | null;
  branch: string;
  /** With `overrides` applied. */
  config: Config;
  overrides: Overrides;
  /** Patterns of the ignored files that each worktree gets. */
  include: string[];
  /** Null when nothing will be pushed. */
  push: { remote: string; branches: string[] } | null;
}

export type Isolation = 'in-process' | 'worktree';

export interface RunTask {
  id: string;
  name: string;
  /** Names its branch, worktree and logs. */
  slug: string;
  line: number;
  heading: Span;
  body: Span;
  /** The parts of the plan that its agent is told first. */
  context: Span[];
  textHash: string;
  /** Repository-relative, with forward slashes. May be folders or globs. */
  writes: string[];
  reads: string[];
  creates: string[];
  needs: Edge[];
  workstream: string | null;
  /** Ticked before the run. */
  done: boolean;
  mayChangeNothing: 'yes' | 'unless-denied' | 'no';
  /** Its code blocks, which only the `shell` agent runs. */
  scripts: { language: 'sh' | 'bash'; code: string }[];
  agent: string;
  role: string | null;
  isolation: Isolation;
  estimateUSD: number;
}

export interface Workstream {
  id: string;
  subagentType: string | null;
  scope: string[];
  isolation: Isolation;
  blockedBy: string[];
  /** Counts from 0. */
  wave: number;
  tasks: string[];
}

export interface AgentInfo {
  name: string;
  /** Why it cannot run, and what to do. */
  problem: string | null;
  /** The names of the environment's API keys that it would bill. */
  billedKeys: string[];
  /** Why a cap cannot be enforced on it. */
  capCaveat: string | null;
  /** A cap in tokens to offer, when its model may have no price and none is set. */
  suggestedCapTokens: number | null;
  /** What it is allowed to do, and what it will lack. */
  permissions: string;
}

/** The verdict on a plan's solo or team call. */
export interface Critique {
  verdict: 'keep' | 'go-solo' | 'go-team';
  summary: string;
  reasons: string[];
  /** The edit that follows the verdict. */
  fix: Fix | null;
  /** Null where the plan is so already, or cannot be. */
  toSolo: Fix | null;
  toTeam: Fix | null;
}

export interface Fix {
  title: string;
  edits: { span: Span; text: string }[];
}
