import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createQueue } from '../../../base/queue';
import { Git } from '../../../git/git';
import type { Repository } from '../../../git/repository';
import { removeStaleLocks } from '../../../git/worktrees';
import { INSIDE, patternFor } from '../layout';
import type { Clone, Files, Request, Scope } from '../protocol';
import { WorkTree, type Work } from '../work';

const git = new Git(INSIDE.git);
export const repository: Repository = {
  checkout: INSIDE.worktree,
  commonDir: INSIDE.git,
  home: INSIDE.git,
  git,
  queue: createQueue(),
};

export const workTree = (scope: Scope) => new WorkTree(repository, INSIDE.worktree, scope);

export function writeFiles(folder: string, files: Files): void {
  for (const [path, { base64, mode }] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    rmSync(join(folder, path), { force: true });
    writeFileSync(join(folder, path), base64, { encoding: 'base64', mode });
  }
}

/** Makes the container's worktree the same as the engine's. */
export async function takeWork(request: Request & { type: 'start' }, pack: Buffer): Promise<void> {
  const { clone, scope, work, purpose, keep } = request;
  if (clone) await makeClone(clone, work, pack);
  else await git.run(['index-pack', '--stdin'], { input: pack });
  removeStaleLocks(repository, INSIDE.worktree, scope.branch ?? undefined);
  const tree = workTree(scope);
  if (purpose === 'setup') rmSync(INSIDE.afterSetup, { force: true });
  if (purpose === 'verify') await removeStaleFiles(tree.git, keep);
  const current = await tree.read();
  await tree.move(current, work);
  if (!clone) return;
  await tree.putHead(work, scope.branch);
  writeFiles(INSIDE.worktree, clone.included);
}

async function makeClone({ config, exclude, shallow }: Clone, { head }: Work, pack: Buffer) {
  // A connection that was cut may have left half of one.
  for (const left of [INSIDE.git, INSIDE.worktree]) rmSync(left, { recursive: true, force: true });
  mkdirSync(join(INSIDE.git, 'info'), { recursive: true });
  const format = head.length === 64 ? 'sha256' : 'sha1';
  await git.run(['init', '--quiet', '--bare', `--object-format=${format}`]);
  writeFileSync(join(INSIDE.git, 'info/exclude'), exclude);
  if (shallow) writeFileSync(join(INSIDE.git, 'shallow'), shallow);
  for (const [key, value] of Object.entries(config)) await git.run(['config', key, value]);
  await git.run(['index-pack', '--stdin'], { input: pack });
  await git.run(['worktree', 'add', '--quiet', '--detach', INSIDE.worktree, head]);
}

/** What an earlier `verify` built must not make this one pass. What `setup` made stays. */
async function removeStaleFiles(inWorktree: Git, keep: string[]): Promise<void> {
  if (!existsSync(INSIDE.afterSetup)) {
    const query = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    return writeFileSync(INSIDE.afterSetup, JSON.stringify(await inWorktree.list(query)));
  }
  const made = JSON.parse(readFileSync(INSIDE.afterSetup, 'utf8')) as string[];
  const spared = [...made.map(patternFor), ...keep].map((pattern) => `--exclude=${pattern}`);
  await inWorktree.run(['clean', '-ffdxq', ...spared]);
}
