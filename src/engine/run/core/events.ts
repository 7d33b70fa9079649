import type { Envelope, Event } from './events.generated';

export type {
  Carry,
  Cause,
  Envelope,
  ErrorType,
  Event,
  Finding,
  IndexStage,
  Reply,
  ResetReason,
  Verified,
  WaitReason,
} from './events.generated';

/** The log's format version. Raising it requires a new upgrade step in `storage/upgrade.ts`. */
export const SCHEMA_VERSION = 3 satisfies Envelope['schema_version'];

export type EventOf<Name extends Event['event']> = Extract<Event, { event: Name }>;
export type TaskEvent = Extract<Event, { task_id: string }>;
export type RunEvent = Exclude<Event, TaskEvent>;

/** What the engine, not an agent, put into a worktree. */
export type SetUp = Omit<EventOf<'run.worktree_set_up'>, 'event' | 'worktree_path'>;

export type Logged<Kind extends Event = Event> = Kind & Omit<Envelope, 'event'>;

/**
 * The events that record a side effect and change no decision. An effect logs one itself, at the
 * moment when it happens, so that a crash cannot lose it. Only the driver logs any other event.
 */
export type Fact = EventOf<
  | 'run.note'
  | 'run.work_saved'
  | 'run.worktree_set_up'
  | 'run.branch_built'
  | 'run.pull_request_opened'
  | 'run.merge_dropped'
>;

/** A move of the feature branch, and the event to log once it has happened. */
export type Move = Omit<EventOf<'run.branch_moving'>, 'event'>;
