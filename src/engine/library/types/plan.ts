export type Mode = 'sequential' | 'graph' | 'solo' | 'team';

/** UTF-16 offsets into the plan's text. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A cause, with its place when it has one. Lines and columns count from 1. */
export interface Problem {
  message: string;
  code?: string;
  place?: { file: string; line: number; column: number };
}

export interface Edge {
  /** The task that must land first. */
  id: string;
  reason: 'declared' | 'creates' | 'overlap' | 'barrier' | 'order';
  /** Plain words for a person, such as "both write src/a.ts". */
  why: string;
}

/** What `planloom check --json` prints. */
export interface PlanCheck {
  file: string;
  mode: Mode;
  concurrency: number;
  /** The ids of the tasks, in groups that can run together. */
  tiers: string[][];
  tasks: {
    id: string;
    name: string;
    line: number;
    writes: string[];
    reads: string[];
    needs: Pick<Edge, 'id' | 'reason'>[];
    workstream: string | null;
  }[];
  diagnostics: {
    code?: string;
    severity: 'error' | 'warning' | 'information';
    message: string;
    /** Set when it is in the config, and not in the plan. */
    file?: string;
    line?: number;
    column?: number;
  }[];
}
