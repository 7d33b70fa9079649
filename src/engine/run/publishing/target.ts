import { messageOf, type Problem } from '../../base/refusal';
import { count } from '../../base/words';
import type { Git } from '../../git/git';
import { listRefs } from '../../git/refs';
import { headOf, remoteOf, type Repository } from '../../git/repository';
import { isInstalled } from '../../platform/exec';
import type { Push, RunSpec } from '../core/spec';
import { addressOf, isGitHub, viewRepository, nameOf, pushAddressOf, type Address } from './github';

export type Destination = Omit<Push, 'branches'>;

export interface Target {
  /** Null when no pull request can be opened. */
  to: Destination | null;
  /** Set if the remote is not on GitHub. It is the message that explains this. */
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

/**
 * The repository that a fork's pull requests go to: the choice of `gh repo set-default`, or else
 * the `upstream` remote, or else the pushed remote's fetch URL.
 */
async function upstreamOf(git: Git, pushed: string, fork: Address, base: string | null) {
  const setting = await git.ask(['config', '--get-regexp', '^remote\\..*\\.gh-resolved$']);
  const [, chosen, value = 'base'] = /^remote\.(.*)\.gh-resolved (\S+)/.exec(setting ?? '') ?? [];
  const remote =
    chosen ?? ((await git.list(['remote'])).includes('upstream') ? 'upstream' : pushed);
  const address = await addressOf(git, remote, 'fetch');
  if (address?.host !== fork.host) return null;
  const name = value === 'base' ? nameOf(address) : `${fork.host}/${value}`;
  if (name.toLowerCase() === nameOf(fork).toLowerCase()) return null;
  // If only the fork has the base branch, the pull request must be opened in the fork.
  const fetched = value === 'base' ? await listRefs(git, `refs/remotes/${remote}`) : [];
  const hasBase = fetched.some((ref) => ref.name === `refs/remotes/${remote}/${base}`);
  return base && fetched.length > 0 && !hasBase ? null : name;
}

const TIMEOUT_MS = 15_000;

/** Whether a run could open pull requests, and where or why not. It asks GitHub. */
export async function checkPublishing(repository: Repository) {
  const { git } = repository;
  const { to, foreign } = await pushTarget(repository, (await headOf(git))?.branch ?? null);
  const home = to && (await pushAddressOf(git, to.remote));
  if (!to || !home) {
    const lack = isInstalled('gh') ? 'There is no remote' : 'gh was not found';
    const message = foreign ?? `${lack}, so a run prints the commands for its pull requests.`;
    return { works: false, message };
  }
  try {
    const { isFork } = await viewRepository(git.cwd, home, TIMEOUT_MS);
    const where = (isFork && to.upstream) || nameOf(home);
    return { works: true, message: `gh opens them on ${where}, after a push to ${to.remote}.` };
  } catch (error) {
    return { works: false, message: messageOf(error) };
  }
}

/** Warns of anything about the run's pull requests that may surprise the user. */
export async function pushWarnings(repository: Repository, spec: RunSpec): Promise<Problem[]> {
  if (!spec.push) return [];
  const { remote, upstream } = spec.push;
  const message = `If ${remote} is a fork, pull requests open on ${upstream}. \`gh repo set-default\` chooses another repository.`;
  const base = await unpushedBase(repository, spec, remote);
  return [...(upstream ? [{ message }] : []), ...base, ...unstackedNeeds(spec)];
}

/**
 * Warns if the remote lacks the run's base. It relies on the last fetch, since a proposal does not
 * use the network.
 */
async function unpushedBase({ git }: Repository, spec: RunSpec, remote: string) {
  const { baseBranch, baseSha } = spec;
  const tracking = `refs/remotes/${remote}/${baseBranch}`;
  if (baseBranch && !(await git.ask(['rev-parse', '--quiet', '--verify', tracking]))) {
    const message = `${baseBranch} is not known on ${remote}, so no pull request can be opened against it. Push it before the run ends.`;
    return [{ message }];
  }
  const args = ['rev-list', '--count', baseSha, '--not', `--remotes=${remote}`, '--'];
  const ahead = Number(await git.run(args));
  const message = `The run starts from ${count(ahead, 'commit')} of yours that ${remote} does not have. The push takes ${ahead === 1 ? 'it' : 'them'} along.`;
  return ahead > 0 ? [{ message }] : [];
}

function unstackedNeeds({ prStrategy, workstreams, tasks, planFile }: RunSpec): Problem[] {
  if (prStrategy !== 'one-per-workstream') return [];
  const beneath = new Map<string | null, Set<string | null>>();
  for (const { id, blockedBy } of workstreams.toSorted((a, b) => a.wave - b.wave)) {
    beneath.set(
      id,
      new Set([id, ...blockedBy.flatMap((other) => [...(beneath.get(other) ?? [])])]),
    );
  }
  const workstreamOf = new Map(tasks.flatMap((t) => (t.done ? [] : [[t.id, t.workstream]])));
  return tasks.flatMap(({ id, workstream, needs, line, done }) =>
    needs.flatMap((need) => {
      const other = workstreamOf.get(need.id);
      if (done || !other || beneath.get(workstream)?.has(other)) return [];
      const message = `Task ${id} needs Task ${need.id}, which the pull request of ${workstream} will not hold. Add ${other} to its blocked_by, or use pr_strategy: bundled.`;
      return { message, place: { file: planFile, line, column: 1 } };
    }),
  );
}
