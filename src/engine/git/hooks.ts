import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { entryOf, unique } from '../base/collections';
import { GitError, type Git } from './git';
import type { Repository } from './repository';
import { adminFolderOf, entriesOf, statsOf } from './worktrees';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

const settings = new WeakMap<Repository, Promise<string[][]>>();

/** `core.hooksPath`, and the events of the hooks that the config defines. */
const hookSettings = (repository: Repository) =>
  entryOf(settings, repository, async () => {
    const query = ['--type=path', '--get-regexp', '^core\\.hookspath$|^hook\\..*\\.event$'];
    const found = await repository.git.ask(['config', '-z', ...query], { hooks: true });
    return found?.split('\0').map((setting) => setting.split('\n')) ?? [];
  });

/** The hooks folder of a worktree or a checkout. A relative `core.hooksPath` starts there. */
async function hooksFolder(repository: Repository, folder: string): Promise<string> {
  const paths = (await hookSettings(repository)).filter(([key]) => key === 'core.hookspath');
  return resolve(folder, paths.at(-1)?.[1] ?? resolve(repository.commonDir, 'hooks'));
}

export async function commitHooks(repository: Repository, folder: string): Promise<string[]> {
  const hooks = await hooksFolder(repository, folder);
  return COMMIT_HOOKS.map((name) => resolve(hooks, name)).filter(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The commit hooks that newer versions of git take from `hook.NAME.command`, each with its event. */
const configuredHooks = async (repository: Repository) =>
  (await hookSettings(repository)).flatMap(([key = '', event = '']) =>
    key.startsWith('hook.') && COMMIT_HOOKS.includes(event)
      ? { name: key.slice(5, -6), event }
      : [],
  );

export const runsCommitHooks = async (repository: Repository, worktree: Git) =>
  (await commitHooks(repository, worktree.cwd)).length > 0 ||
  (await configuredHooks(repository)).length > 0;

/** The `commit-msg` hook refused every message. */
export class MessageRefused extends GitError {}

/**
 * In a linked worktree, git sets these variables for hooks. They are unset, because a hook whose
 * tests run `git init` or `git add` in their own folder would otherwise change the user's
 * repository.
 */
const UNSET = 'unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_CONFIG_PARAMETERS';
const forSh = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * Commits what is staged with the user's hooks, using the first of the messages that they accept.
 * If a hook fixes files and then fails, as formatters do, the fixed files are staged and the commit
 * is retried once.
 */
export async function commitWithHooks(
  repository: Repository,
  git: Git,
  messages: string[],
  timeoutMs: number,
): Promise<void> {
  const folder = join(adminFolderOf(repository, git.cwd) ?? repository.commonDir, 'planloom-hooks');
  const refused = join(folder, 'refused');
  const config = await wrapHooks(repository, git, folder, refused);
  const commit = async () => {
    for (const [at, input] of messages.entries()) {
      rmSync(refused, { force: true });
      try {
        const options = { input, config, hooks: true, timeoutMs };
        return await git.run(['commit', '-q', '--cleanup=whitespace', '--file=-'], options);
      } catch (error) {
        if (!(error instanceof GitError) || !existsSync(refused)) throw error;
        if (at === messages.length - 1) throw new MessageRefused(error.message);
      }
    }
  };
  const names = (...args: string[]) => git.list(['diff', '-z', '--name-only', ...args]);
  try {
    await commit();
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const staged = new Set(await names('--cached'));
    const fixed = (await names()).filter((path) => staged.has(path));
    if (fixed.length === 0) throw error;
    await git.run(['update-index', '-z', '--remove', '--stdin'], { input: fixed.join('\0') });
    await commit();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Returns git settings that run each hook as in the main checkout. A failing `commit-msg` hook
 * creates the file `refused`.
 */
async function wrapHooks(repository: Repository, git: Git, folder: string, refused: string) {
  const wrapped = (event: string, command: string) =>
    `${UNSET}; ${command} "$@"${event === 'commit-msg' ? ` || { : > ${forSh(refused)}; exit 1; }` : ''}`;
  const config: Record<string, string> = { 'core.hooksPath': folder };
  mkdirSync(folder, { recursive: true });
  for (const hook of await commitHooks(repository, git.cwd)) {
    const script = `#!/bin/sh\n${wrapped(basename(hook), forSh(hook))}\n`;
    writeFileSync(join(folder, basename(hook)), script, { mode: 0o755 });
  }
  for (const { name, event } of await configuredHooks(repository)) {
    const key = `hook.${name}.command`;
    const command = await git.ask(['config', key]);
    const inShell = `sh -c ${forSh(`${command} "$@"`)} sh`;
    if (command) config[key] = `hook() { ${wrapped(event, inShell)}; }; hook`;
  }
  return config;
}

// All worktrees share the repository's hooks and config. An installer that runs in a worktree, as
// those of pre-commit and Lefthook do, points them at that worktree, which is later removed.

/** A hook file's content as Latin-1, or a link's target. `mode` is null for a link. */
type HookFile = { content: string; mode: number | null };

/** The repository's hook files by path, and its config keys that name a program. */
export interface Hooks {
  files: Record<string, HookFile>;
  settings: Record<string, string>;
}

const PROGRAM_KEYS = '^core\\.hookspath$|^(hook|filter|merge|diff)\\.';

function hookFilesIn(folder: string): [string, HookFile][] {
  return entriesOf(folder).flatMap((name): [string, HookFile][] => {
    const file = join(folder, name);
    const stats = name.endsWith('.sample') ? undefined : statsOf(file);
    if (stats?.isSymbolicLink())
      return [[file, { content: readlinkSync(file, 'latin1'), mode: null }]];
    return stats?.isFile()
      ? [[file, { content: readFileSync(file, 'latin1'), mode: stats.mode }]]
      : [];
  });
}

async function programSettings({ git }: Repository): Promise<[string, string][]> {
  const found = await git.ask(['config', '--local', '-z', '--get-regexp', PROGRAM_KEYS]);
  return [...(found ?? '').matchAll(/([^\n\0]+)\n([^\0]*)/g)].map(([, key = '', value = '']) => [
    key,
    value,
  ]);
}

const hookFiles = async (repository: Repository) =>
  unique([
    join(repository.commonDir, 'hooks'),
    await hooksFolder(repository, repository.checkout),
  ]).flatMap(hookFilesIn);

export async function readHooks(repository: Repository): Promise<Hooks> {
  const [files, settings] = await Promise.all([hookFiles(repository), programSettings(repository)]);
  return { files: Object.fromEntries(files), settings: Object.fromEntries(settings) };
}

/** Puts back each hook and setting that now points into `folder`, whose name must be unique. */
export async function restoreHooks(repository: Repository, before: Hooks, folder: string) {
  // Only the last part is compared, since a script may quote the path or make it relative.
  const name = basename(folder);
  for (const [file, { content }] of await hookFiles(repository)) {
    const old = before.files[file];
    if (!content.includes(name) || old?.content === content) continue;
    rmSync(file, { force: true });
    const bytes = Buffer.from(old?.content ?? '', 'latin1');
    if (old?.mode === null) symlinkSync(bytes, file);
    else if (old) writeFileSync(file, bytes, { mode: old.mode });
  }
  if (!readFileSync(join(repository.commonDir, 'config'), 'utf8').includes(name)) return;
  for (const [key, value] of await programSettings(repository)) {
    const old = before.settings[key];
    if (!value.includes(name) || old === value) continue;
    const change = old === undefined ? ['--unset-all', key] : ['--replace-all', key, old];
    await repository.git.ask(['config', '--local', ...change]);
  }
}
