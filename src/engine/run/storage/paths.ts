import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { STATE_FOLDER, type Repository } from '../../git/repository';
import { SCRATCH_PREFIX } from '../../git/worktrees';
import type { Config } from '../../plan/config/config';
import { findRoot } from '../../plan/disk/context';
import { reviewJobName, turnJobName } from '../core/names';
import type { RunState } from '../core/state';
import type { TaskState } from '../core/task';
import { restoreIfCleaned } from './backup';

export const stateFolderOf = ({ home }: Repository) => join(home, STATE_FOLDER);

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

/** Slugs never contain an underscore, so `_base` cannot collide with a task's folder. */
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

/** The folder for every run's worktrees. */
export function worktreesRoot({ home, commonDir, checkout }: Repository, config: Config): string {
  // Agents will not write inside a git folder, which is the home of a bare repository.
  const base = home === commonDir ? checkout : home;
  const { root } = config.planloom.worktrees;
  if (root) return resolve(base, root.replace(/^~(?=$|[\\/])/, homedir));
  // Inside a checkout, Node would fall back on that checkout's packages, and test runners would
  // find every test twice. Some servers refuse a path with a dot folder in it.
  const parent = isWritable(dirname(base)) && !findRoot(dirname(base)) ? dirname(base) : homedir();
  return join(parent, 'planloom-worktrees', basename(base).replace(/^\.+/, ''));
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Planloom's own folders. Git ignores them, but their files must never be copied into a worktree.
 */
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
/**
 * A scratch worktree's path. No slug begins with the prefix, so it cannot collide with a task's.
 */
export const spareWorktree = (state: RunState, name: string) =>
  join(state.worktreesPath, SCRATCH_PREFIX + name);

/** A folder that ignores itself, so that `git status` stays clean. */
export function makeIgnoredFolder(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.gitignore'), '*\n');
}

/**
 * Makes the folder that holds the runs, in a form that `git clean -xdf` and `git stash --all` skip.
 * They delete ignored folders, but not another repository, so the folder gets an empty `.git`. Git
 * reads no `.gitignore` inside another repository, so `info/exclude` has to hide it.
 */
export async function makeStateFolder(repository: Repository): Promise<string> {
  const { git, home, commonDir } = repository;
  const folder = stateFolderOf(repository);
  const [marker, excludes] = [join(folder, '.git'), join(commonDir, 'info', 'exclude')];
  const rule = `/${STATE_FOLDER}/`;
  const rules = existsSync(excludes) ? readFileSync(excludes, 'utf8') : '';
  restoreIfCleaned(folder);
  if (!existsSync(join(folder, '.gitignore'))) makeIgnoredFolder(folder);
  if (!rules.split(/\r?\n/).includes(rule)) {
    mkdirSync(dirname(excludes), { recursive: true });
    appendFileSync(excludes, `${/[^\n]$/.test(rules) ? '\n' : ''}${rule}\n`);
  }
  if (existsSync(join(marker, 'HEAD'))) return folder;
  // A `!*/` rule in `.gitignore` overrides `info/exclude`. The `.git` marker is then left out,
  // since `git add --all` fails on an empty nested repository that is not ignored.
  if ((await git.at(home).ask(['check-ignore', '-q', STATE_FOLDER])) === null) return folder;
  for (const name of ['objects', 'refs']) mkdirSync(join(marker, name), { recursive: true });
  // Editors do not list a bare repository.
  writeFileSync(join(marker, 'config'), '[core]\n\tbare = true\n');
  writeFileSync(join(marker, 'HEAD'), 'ref: refs/heads/main\n');
  return folder;
}
