import type { Envelope, Event } from './events.generated';

export type {
  Carry,
  Cause,
  Envelope,
  Event,
  Finding,
  IndexStage,
  Reply,
  ResetReason,
  Verified,
  WaitReason,
} from './events.generated';

/** Raising it takes a step in `storage/upgrade.ts`. */
export const SCHEMA_VERSION = 3 satisfies Envelope['schema_version'];

export type EventOf<Name extends Event['event']> = Extract<Event, { event: Name }>;
export type TaskEvent = Extract<Event, { task_id: string }>;
export type RunEvent = Exclude<Event, TaskEvent>;

/** The events that say that the feature branch has moved. */
export type BranchEvent = EventOf<'run.branch_moving'>['then'];

/** What the engine, not an agent, put into a worktree. */
export type SetUp = Omit<EventOf<'run.worktree_set_up'>, 'event' | 'worktree_path'>;

export type Logged<Kind extends Event = Event> = Kind & Omit<Envelope, 'event'>;
