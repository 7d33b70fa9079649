import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { debug } from '../../base/log';
import { messageOf, Refusal } from '../../base/refusal';
import { SCHEMA_VERSION, type Event, type EventOf, type Logged } from '../core/events';
import { apply, fold } from '../core/fold';
import type { RunState } from '../core/state';
import { backUpRun, restoreRuns } from './backup';
import { openLog, readLog, type LogWriter } from './log';
import { eventsFile } from './paths';
import { upgrade, type Stored } from './upgrade';

/** A run's events, in the format of this release. */
const readEvents = (runFolder: string): Logged[] =>
  readLog<Stored>(eventsFile(runFolder)).map((event) => upgrade(event));

/** Null when not even the first event was written. */
export function readState(runFolder: string): RunState | null {
  const file = eventsFile(runFolder);
  try {
    const events = readEvents(runFolder);
    return events.length > 0 ? fold(events) : null;
  } catch (error) {
    const message = messageOf(error);
    throw new Refusal(message.startsWith(file) ? message : `${file}: ${message}`);
  }
}

const stamp = (event: Event, runId: string, seq: number): Logged => ({
  schema_version: SCHEMA_VERSION,
  ts: new Date().toISOString(),
  runId,
  seq,
  ...event,
});

/** The one writer of a run's log, and the state that the log folds to. It needs the lock. */
export class Journal {
  onEvent: () => void = () => undefined;

  constructor(
    private readonly runFolder: string,
    readonly state: RunState,
    /** Null for a reader, which needs no lock and can record nothing. */
    private log: LogWriter | null = openLog(eventsFile(runFolder)),
  ) {
    if (log) backUpRun(runFolder);
  }

  static begin(
    runFolder: string,
    runId: string,
    event: Omit<EventOf<'run.started'>, 'state_path'>,
  ): Journal {
    const first = stamp({ ...event, state_path: runFolder }, runId, 1);
    const journal = new Journal(runFolder, fold([first]));
    journal.log?.append(first);
    return journal;
  }

  /** Nothing has happened until it is on disk: if this throws, the state is as it was. */
  record(event: Event): void {
    if (!this.log) throw new Error('The event log is closed.');
    const logged = stamp(event, this.state.run, this.state.seq + 1);
    this.log.append(logged);
    apply(this.state, logged);
    if (!existsSync(eventsFile(this.runFolder))) restoreRuns(dirname(this.runFolder));
    // A new approval has stored another copy of the plan.
    if (event.event === 'run.reapproved') backUpRun(this.runFolder);
    debug(`${logged.runId} ${event.event}${'task_id' in event ? ` ${event.task_id}` : ''}`);
    this.onEvent();
  }

  /**
   * Applies the event to the state even if it cannot be written, so that a run can halt on a full
   * disk. The log then ends early, as after a crash.
   */
  recordOrRemember(event: Event): void {
    try {
      this.record(event);
    } catch (error) {
      debug(`${event.event} could not be logged`, error);
      this.close();
      apply(this.state, stamp(event, this.state.run, this.state.seq + 1));
      this.onEvent();
    }
  }

  close(): void {
    this.log?.close();
    this.log = null;
  }
}
