// The one list of checks. All work passes through it on its way to a branch: a task, a follow-up,
// a worktree that a person accepted, and a whole run going into its base.
import type { Config } from '../../plan/config/config.generated';
import { reviewsTasks } from './spec';
import { problemOf, workOf, type TaskState } from './task';

interface Check {
  /**
   * `collecting`: on the worktree's files, before they are committed. `collected`: on the task's
   * own commits. `rebased`: on the exact commit that the branch would move to.
   */
  when: 'collecting' | 'collected' | 'rebased';
  /** `task` is null when the run is being merged into its base. */
  applies(config: Config, task: TaskState | null): unknown;
  /** Whether accepting a task that this check has held overrules the check. */
  canOverrule?: true;
}

const ofTasks = (_: Config, task: TaskState | null) => task;

const CHECKS = {
  /** The resolution of a conflict leaves no markers, and drops no edit that nobody chose to drop. */
  resolution: {
    when: 'collecting',
    applies: (_, task) => !task || (task.resolving ?? problemOf(task, 'conflict')),
  },
  markers: { when: 'collecting', applies: ofTasks, canOverrule: true },
  credentials: { when: 'collecting', applies: ofTasks, canOverrule: true },
  /** No test is deleted or skipped, and neither `verify` nor the config is changed, unless declared. */
  weakening: { when: 'collecting', applies: ofTasks, canOverrule: true },
  /** No line of a draft, or of another task's unlanded work, lands as this task's. */
  borrowed: { when: 'collecting', applies: (_, task) => task?.borrowed.length, canOverrule: true },
  review: {
    when: 'collected',
    applies: (config, task) => task && reviewsTasks(config),
    canOverrule: true,
  },
  /** No two migrations, or other files that are numbered in sequence, share a number. */
  clash: {
    when: 'rebased',
    applies: (_, task) => !task || workOf(task)?.changed.some((path) => /\/[a-z]?\d/i.test(path)),
    canOverrule: true,
  },
  /** The task's own commands, from the plan. */
  own: { when: 'rebased', applies: (_, task) => task?.task.checks?.length, canOverrule: true },
  verify: { when: 'rebased', applies: ({ planloom }) => planloom.verify },
} as const satisfies Record<string, Check>;

type Checks = typeof CHECKS;
export type CheckId<When extends Check['when'] = Check['when']> = {
  [Id in keyof Checks]: Checks[Id]['when'] extends When ? Id : never;
}[keyof Checks];

/** The checks that this work must pass at this point, in order. */
export const checksFor = <When extends Check['when']>(
  config: Config,
  task: TaskState | null,
  when: When,
) =>
  Object.entries<Check>(CHECKS).flatMap(([id, check]) => {
    const isOverruled = check.canOverrule && task?.overruled.includes(id);
    return check.when === when && check.applies(config, task) && !isOverruled
      ? [id as CheckId<When>]
      : [];
  });

/** A person who accepts a task acts as its reviewer, and overrules the checks that held it. */
export const overruledByAccepting = (task: TaskState): string[] => [
  'review' satisfies CheckId,
  ...(problemOf(task, 'failure')?.checks ?? []),
];
