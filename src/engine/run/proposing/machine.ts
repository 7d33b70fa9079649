import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import type { Config } from '../../config/config';
import type { Repository } from '../../git/repository';
import { signsCommits } from '../../git/trees';
import { messageOf } from '../../refusal';
import { SETUP_FOR_LOCKFILE } from '../workspaces/manifests';

/** Each check gives what is wrong and what to do, or null. The proposal and `doctor` share them. */
type Check = (repository: Repository) => Promise<string | null>;

const SIGNING_TIMEOUT_MS = 30_000;

export const noCommit = ({ checkout }: Repository) =>
  `The repository ${checkout} has no commit yet. Make one: a run starts from it.`;

export const NO_AGENT =
  'No agent was found. Install Claude Code, Codex or Gemini CLI, or name one with --agent or planloom.agent in guardrail.config.yaml.';

export const checkIdentity: Check = async ({ git }) => {
  const roles = ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'];
  const known = await Promise.all(roles.map((role) => git.ask(['var', role])));
  return known.includes(null)
    ? 'Git has no identity to commit with. Set `git config user.name` and `git config user.email`.'
    : null;
};

/** Signs a commit that is thrown away, so that a key that would prompt is found before the run. */
export const checkSigning: Check = async ({ git }) => {
  if (!(await signsCommits(git))) return null;
  const objects = mkdtempSync(join(tmpdir(), 'planloom-signing-'));
  const options = { env: { GIT_OBJECT_DIRECTORY: objects }, timeoutMs: SIGNING_TIMEOUT_MS };
  try {
    const tree = await git.run(['mktree'], options);
    await git.run(['commit-tree', '-S', '-m', 'Can this be signed?', tree], options);
    return null;
  } catch (error) {
    return `commit.gpgSign is on, but git cannot sign without a terminal. Unlock the key in an agent, or turn signing off for this repository. ${messageOf(error)}`;
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
};

export function checkLfs({ checkout }: Repository): string | null {
  const attributes = join(checkout, '.gitattributes');
  const usesLfs =
    existsSync(attributes) && /^[^#\n]*filter=lfs/m.test(readFileSync(attributes, 'utf8'));
  return usesLfs && !isInstalled('git-lfs')
    ? 'This repository uses Git LFS, but git-lfs was not found, so a worktree cannot get its large files. Install git-lfs.'
    : null;
}

export const isInstalled = (program: string) => which.sync(program, { nothrow: true }) !== null;

/** A `setup` command to offer, when there is a lockfile and none is set. */
export function suggestSetup({ checkout }: Repository, { planloom }: Config): string | null {
  const found = Object.entries(SETUP_FOR_LOCKFILE).find(([name]) =>
    existsSync(join(checkout, name)),
  );
  return planloom.setup || !found ? null : found[1];
}

/** The remote to push to: `origin`, or else the first. */
export async function remoteOf({ git }: Repository): Promise<string | null> {
  const remotes = await git.list(['remote']);
  return remotes.includes('origin') ? 'origin' : (remotes[0] ?? null);
}
