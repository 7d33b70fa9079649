import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createQueue } from '../../../base/queue';
import { Git } from '../../../git/git';
import type { Repository } from '../../../git/repository';
import { deleteUntracked, removeStaleLocks } from '../../../git/worktrees';
import { INSIDE } from '../layout';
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
  const { clone, scope, work, spared, included } = request;
  if (clone) await makeClone(clone, work, pack);
  else await git.run(['index-pack', '--stdin'], { input: pack });
  removeStaleLocks(repository, INSIDE.worktree, scope.branch ?? undefined);
  const tree = workTree(scope);
  if (spared) await deleteUntracked(tree.git, spared);
  const current = await tree.read();
  await tree.move(current, work);
  if (clone) await tree.putHead(work, scope.branch);
  writeFiles(INSIDE.worktree, included);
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

export async function hasUntracked(spared: string[]): Promise<boolean> {
  const query = ['ls-files', '--others', '--directory', '--no-empty-directory'];
  const excludes = spared.map((pattern) => `--exclude=${pattern}`);
  return (await git.at(INSIDE.worktree).run([...query, ...excludes])) !== '';
}
