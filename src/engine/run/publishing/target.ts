import type { Git } from '../../git/git';
import { listRefs } from '../../git/refs';
import { remoteOf, type Repository } from '../../git/repository';
import { isInstalled } from '../../platform/environment';
import type { Push } from '../core/spec';
import { addressOf, nameOf, pushAddressOf, type Address } from './address';
import { isGitHub } from './gh';

export type Destination = Omit<Push, 'branches'>;

export interface Target {
  /** Null when no pull request can be opened. */
  to: Destination | null;
  /** Set when that is because the remote is not on GitHub, and says so. */
  foreign?: string;
}

/** Where a run's branches and pull requests would go. It does not use the network. */
export async function pushTarget(repository: Repository, base: string | null): Promise<Target> {
  const { git } = repository;
  const remote = isInstalled('gh') && (await remoteOf(repository));
  if (!remote) return { to: null };
  const address = await pushAddressOf(git, remote);
  if (!address) return { to: null, foreign: `The remote ${remote} is a folder, not on GitHub.` };
  const { host } = address;
  if (!(await isGitHub(git.cwd, host))) {
    const foreign = `The remote ${remote} is on ${host}, and pull requests are opened only on GitHub. If it is a GitHub Enterprise server, run \`gh auth login --hostname ${host}\`.`;
    return { to: null, foreign };
  }
  const upstream = await upstreamOf(git, remote, address, base);
  return { to: { remote, ...(upstream && { upstream }) } };
}

/** The choice of `gh repo set-default`, or else `upstream`, or else where the remote fetches from. */
async function upstreamOf(git: Git, pushed: string, fork: Address, base: string | null) {
  const setting = await git.ask(['config', '--get-regexp', '^remote\\..*\\.gh-resolved$']);
  const [, chosen, value = 'base'] = /^remote\.(.*)\.gh-resolved (\S+)/.exec(setting ?? '') ?? [];
  const remote =
    chosen ?? ((await git.list(['remote'])).includes('upstream') ? 'upstream' : pushed);
  const address = await addressOf(git, remote, 'fetch');
  if (address?.host !== fork.host) return null;
  const name = value === 'base' ? nameOf(address) : `${fork.host}/${value}`;
  if (name.toLowerCase() === nameOf(fork).toLowerCase()) return null;
  // A run that started from a branch that only the fork has can only go back to it.
  const fetched = value === 'base' ? await listRefs(git, `refs/remotes/${remote}`) : [];
  const hasBase = fetched.some((ref) => ref.name === `refs/remotes/${remote}/${base}`);
  return base && fetched.length > 0 && !hasBase ? null : name;
}
