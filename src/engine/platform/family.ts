import {
  endProcesses,
  isAlive,
  markedOrphans,
  withDescendants,
  type ProcessesEnd,
  type ProcessId,
} from './process';
import { processTable, type ProcessRow } from './process-table';
import { containDescendants } from './windows';

/** What identifies a family. It is stored, so that another process can find and end the family. */
export interface FamilyTraits {
  /**
   * A unique id. It goes in the marker variable's name, not its value, so that families can nest.
   */
  id: string;
  /** No process that started before this time is a member. */
  notBefore: number;
  known: ProcessId[];
}

/**
 * The processes descended from a job's commands, each of which was started in its own session. A
 * descendant can leave its session, clear its environment or lose its parent, so all three are used
 * to track it. When in doubt, a process is not a member. On Windows, a Job Object tracks them all.
 */
export class Family {
  /** The sessions that members started, and that still had members at the last scan. */
  private sessions = new Set<number>();
  private command: Pick<ProcessRow, 'pid' | 'born'> | undefined;
  private hasBegun = false;

  constructor(readonly traits: FamilyTraits) {}

  /** The variable to set to 1 for each command. */
  get marker(): string {
    return `PLANLOOM_JOB_${this.traits.id}`;
  }

  /** Must be called before this process starts a command. */
  prepare(): void {
    if (process.platform === 'win32') containDescendants();
  }

  /**
   * Adds a process that the caller has just started in a new session. The caller must call
   * `members` as soon as it exits, since its pid can then be reused.
   */
  adopt(pid: number): void {
    const [row] = processTable.list(pid);
    if (row) this.traits.known.push({ pid, start: row.start });
    if (row && !this.hasBegun) this.traits.notBefore = row.born;
    this.hasBegun = true;
    this.command = row ?? { pid, born: this.traits.notBefore };
  }

  members(): ProcessRow[] {
    const members = process.platform === 'win32' ? this.contained() : this.traced();
    this.traits.known = members.map(({ pid, start }) => ({ pid, start }));
    return members;
  }

  /** Kills all members, and resolves once they are gone or have proved impossible to kill. */
  end(graceMs: number): Promise<ProcessesEnd> {
    return endProcesses(() => this.members(), graceMs);
  }

  /**
   * Only the supervisor can list its Job Object. Once it has died, Windows is already killing the
   * members, and another process only has to wait for those that were recorded.
   */
  private contained(): ProcessRow[] {
    if (this.hasBegun) return processTable.list();
    return this.traits.known.filter(isAlive).flatMap(({ pid }) => processTable.list(pid));
  }

  private traced(): ProcessRow[] {
    const { notBefore, known } = this.traits;
    const rows = processTable.survey?.(notBefore) ?? processTable.list();
    const young = rows.filter(({ pid, born }) => born >= notBefore && pid !== process.pid);
    const starts = new Map(known.map(({ pid, start }) => [pid, start]));
    const isKnown = ({ pid, start }: ProcessRow) => starts.get(pid) === start;
    const traced = withDescendants(
      [...young.filter(isKnown), ...this.leftByCommand(rows, isKnown)],
      young,
    );
    const strangers = young.filter((row) => !traced.includes(row));
    // An orphan is adopted by a member or by a process older than the family. Any other process
    // with a young parent is therefore not an orphan.
    const youngPids = new Set(young.map(({ pid }) => pid));
    const maybeOrphans = strangers.filter(({ parent }) => !youngPids.has(parent));
    const orphans = markedOrphans(`${this.marker}=1`, maybeOrphans, rows);
    traced.push(...withDescendants(orphans, strangers));

    // A session id cannot be reused while a member is still in that session.
    const ours = traced.filter(({ pid, session }) => pid === session || this.sessions.has(session));
    this.sessions = new Set(ours.map(({ session }) => session));
    return withDescendants(
      [...traced, ...young.filter(({ session }) => this.sessions.has(session))],
      young,
    );
  }

  /** The processes left in the latest command's session, on the first scan after that command exits. */
  private leftByCommand(rows: ProcessRow[], isKnown: (row: ProcessRow) => boolean): ProcessRow[] {
    const { command } = this;
    if (!command) return [];
    const holder = rows.find(({ pid }) => pid === command.pid);
    if (holder && isKnown(holder)) return [];
    this.command = undefined;
    if (holder) return [];
    this.sessions.add(command.pid);
    return rows.filter(({ session, born }) => session === command.pid && born >= command.born);
  }
}
