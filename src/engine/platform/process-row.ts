/** A live process. One that has exited and awaits its parent is not listed. */
export interface ProcessRow {
  pid: number;
  /** Opaque. Tells this process from another that had or will have its pid. */
  start: string;
  /** Grows with the start time, in the system's own unit. */
  born: number;
  parent: number;
  /** What still ties an orphan to its origin: its session, group (macOS) or parent (Windows). */
  session: number;
}

export interface ProcessTable {
  /** Whether a session keeps its number from being given out again while it has a member. */
  hasSessions: boolean;
  /** Every process, or only the one with this pid. */
  list(pid?: number): ProcessRow[];
  /** A cheaper `list`, in which those born before `notBefore` may have an outdated parent or session. */
  survey?(notBefore: number): ProcessRow[];
  /** Those of `rows` that started with `NAME=value` in their environment. */
  holding(entry: string, rows: ProcessRow[]): ProcessRow[];
}
