import { endProcesses, withDescendants, type ProcessId } from './process';
import { processTable, type ProcessRow } from './process-table';
import { writesTo } from './output-pipe';

/** All that another process needs to find a family. Plain data. */
export interface FamilyTraits {
  /** A variable that only the family has, set to 1. Its name is unique, so that families can nest. */
  marker: string;
  /** The pipes that only the family writes to. */
  pipes: string[];
  /** Nothing older than this can belong. */
  notBefore: number;
  known: ProcessId[];
}

/**
 * The processes that descend from some commands, each of which was started in a session of its own.
 * A descendant can leave its session, drop its environment, redirect its output or lose its parent,
 * so each trait serves where another fails.
 */
export class Family {
  /** A session's number is not given out again while it has a member. */
  private sessions = new Set<number>();

  constructor(readonly traits: FamilyTraits) {}

  /** Takes in a process that the caller has just started in a new session. */
  adopt(pid: number): void {
    this.sessions.add(pid);
    this.traits.known.push(...processTable.list(pid).map(({ start }) => ({ pid, start })));
  }

  members(): ProcessRow[] {
    const { marker, pipes, notBefore, known } = this.traits;
    const rows = processTable.list().filter(({ pid }) => pid !== process.pid);
    const young = rows.filter(({ born }) => born >= notBefore);
    const isKnown = (row: ProcessRow) =>
      known.some(({ pid, start }) => pid === row.pid && start === row.start);
    for (const row of rows) if (!isKnown(row)) this.sessions.delete(row.pid);

    const marked = new Set(processTable.holding(`${marker}=1`, young));
    const traced = withDescendants(
      young.filter((row) => marked.has(row) || isKnown(row) || writesTo(row.pid, pipes)),
      young,
    );
    // Only a session that a member began: an outside daemon may start a process on a member's behalf.
    const leaders = new Set([...known, ...traced].map(({ pid }) => pid));
    for (const { session } of traced) if (leaders.has(session)) this.sessions.add(session);
    const members = withDescendants(
      [...traced, ...young.filter(({ session }) => this.sessions.has(session))],
      young,
    );

    const inhabited = new Set(members.map(({ session }) => session));
    this.sessions = new Set([...this.sessions].filter((session) => inhabited.has(session)));
    this.traits.known = members.map(({ pid, start }) => ({ pid, start }));
    return members;
  }

  /** Resolves, once all are gone, with the last signal that was needed. */
  end(graceMs: number): Promise<NodeJS.Signals> {
    return endProcesses(() => this.members(), graceMs);
  }
}
