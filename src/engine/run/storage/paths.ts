import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Repository } from '../../git/repository';
import { SCRATCH_PREFIX } from '../../git/worktrees';
import type { Config } from '../../plan/config/config';
import { reviewJobName, turnJobName } from '../core/names';
import type { RunState } from '../core/state';
import type { TaskState } from '../core/task';

export const stateFolderOf = ({ home }: Repository) => join(home, '.claude', 'run-state');

export const eventsFile = (runFolder: string) => join(runFolder, 'events.ndjson');
export const reportFile = (runFolder: string) => join(runFolder, 'report.md');
/** Its presence asks the run's engine to halt. */
export const cancelFile = (runFolder: string) => join(runFolder, 'cancel');
export const storedPlan = (runFolder: string, { planCopy }: RunState) =>
  readFileSync(join(runFolder, planCopy), 'utf8');
export const jobsFolder = (runFolder: string) => join(runFolder, 'logs');
export const conflictFolder = (runFolder: string, { task }: TaskState) =>
  join(runFolder, 'conflicts', task.slug);
export const conflictReport = (runFolder: string, { task }: TaskState) =>
  join(runFolder, 'conflicts', `${task.slug}.md`);

/** No slug holds an underscore. */
export const baseConflictFolder = (runFolder: string) => join(runFolder, 'conflicts', '_base');
export const baseConflictReport = (runFolder: string) => join(runFolder, 'conflicts', '_base.md');

export const agentJob = (runFolder: string, task: TaskState) =>
  join(jobsFolder(runFolder), turnJobName(task));
export const reviewJob = (runFolder: string, task: TaskState) =>
  join(jobsFolder(runFolder), reviewJobName(task));
export const finalReviewJob = (runFolder: string, { finalReview }: RunState) =>
  join(jobsFolder(runFolder), `_final_review-${finalReview.count}`);

export const finalReviewWorktree = (state: RunState) => spareWorktree(state, 'final-review');

/** The folder of the task's running job, which is its turn or else its review. */
export const runningJob = (runFolder: string, task: TaskState) =>
  task.phase.kind === 'working' ? agentJob(runFolder, task) : reviewJob(runFolder, task);

/** Agents will not write inside a git folder, so a repository without a main checkout uses this one. */
export const worktreesRoot = ({ home, commonDir, checkout }: Repository, config: Config) =>
  resolve(
    home === commonDir ? checkout : home,
    config.planloom.worktrees.root.replace(/^~(?=$|[\\/])/, homedir),
  );

/** Planloom's folders, which git ignores, and which hold no file of the user's to copy. */
export const ownFolders = (repository: Repository, config: Config) => [
  worktreesRoot(repository, config),
  stateFolderOf(repository),
];

export const ownWorktree = (state: RunState, { task }: TaskState) =>
  join(state.worktreesPath, task.slug);
export const reviewWorktree = (state: RunState, { task }: TaskState) =>
  spareWorktree(state, `review-${task.slug}`);
export const sharedWorktree = (state: RunState) => join(state.worktreesPath, 'shared');
export const mergeWorktree = (state: RunState) => join(state.worktreesPath, 'merge_base');
export const integrationWorktree = (state: RunState) => join(state.worktreesPath, 'integration');
/** No slug begins with that prefix. */
export const spareWorktree = (state: RunState, name: string) =>
  join(state.worktreesPath, SCRATCH_PREFIX + name);

/** A folder that ignores itself, so that `git status` stays clean. */
export function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.gitignore'), '*\n');
}
