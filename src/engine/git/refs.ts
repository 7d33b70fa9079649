import type { Git } from './git';

export const branchRef = (branch: string) => `refs/heads/${branch}`;

export interface Ref {
  name: string;
  sha: string;
  /** The worktree that has it checked out, if any. */
  checkedOutIn: string | null;
}

/** The refs with these names, or under them. */
export async function listRefs(git: Git, ...patterns: string[]): Promise<Ref[]> {
  const format = '--format=%(refname)%00%(objectname)%00%(worktreepath)';
  return (await git.list(['for-each-ref', format, ...patterns])).map((line) => {
    const [name = '', sha = '', worktree] = line.split('\0');
    return { name, sha, checkedOutIn: worktree || null };
  });
}

export const readBranch = async (git: Git, branch: string) =>
  (await listRefs(git, branchRef(branch))).find(({ name }) => name === branchRef(branch));

/** Compare-and-swap. With no `from`, the ref must not exist yet. */
export const swapRef = (git: Git, ref: string, from: string | null, to: string) =>
  git.run(['update-ref', '-m', 'planloom', ref, to, from ?? '']);

/** Deletes the refs, provided that they still point to the given commits. */
export async function deleteRefs(git: Git, refs: Ref[]): Promise<void> {
  const input = refs.map(({ name, sha }) => `delete ${name} ${sha}\n`).join('');
  if (input) await git.run(['update-ref', '--stdin'], { input });
}

export const isAncestor = async (git: Git, ancestor: string, of: string) =>
  ancestor === of || (await git.ask(['merge-base', '--is-ancestor', ancestor, of])) !== null;

/** Whether a remote-tracking branch contains the commit. */
export const isPushed = async (git: Git, sha: string) =>
  Boolean(await git.ask(['for-each-ref', '--count=1', '--contains', sha, 'refs/remotes']));
