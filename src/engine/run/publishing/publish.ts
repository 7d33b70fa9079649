import { unique } from '../../base/collections';
import { messageOf } from '../../base/refusal';
import { listOf } from '../../base/words';
import { commitsBetween, pathsOf, type Commit } from '../../git/changes';
import { branchRef, isPushed, readBranch, swapRef } from '../../git/refs';
import { replay, untilConflict } from '../../git/replay';
import { remoteOf } from '../../git/repository';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import { workstreamBranches } from '../core/names';
import { inPlanOrder } from '../landing/history';
import type { Worktrees } from '../worktrees/worktrees';
import { createPullRequest, pushAddressOf, viewRepository } from './github';
import { ghArguments, targetOf, type Branch, type Request, type Route } from './request';
import { pushTarget, type Target } from './target';

/**
 * Opens the pull requests that the approved plan asks for. A failure here does not fail the run.
 */
export async function publish(run: Run, worktrees: Worktrees): Promise<void> {
  const { prStrategy, overrides, push, workstreams } = run.state.spec;
  if (!prStrategy || overrides.noPullRequests) return;
  const stacked = prStrategy === 'one-per-workstream' && workstreams.length > 0;
  await run.orNote('No pull request was opened', async () => {
    const requests = stacked ? await stackWorkstreams(run, worktrees) : bundled(run);
    await openOrNote(
      run,
      requests,
      push ? { to: push } : { ...(await pushTarget(run.repository, null)), to: null },
    );
  });
}

function bundled({ state: { spec, tipSha } }: Run): Request[] {
  const head = { name: spec.branch, sha: tipSha };
  return tipSha === spec.baseSha ? [] : [{ workstream: null, head, base: null }];
}

/**
 * Opens the pull requests. If there is no destination, or one fails, it adds a note with the
 * commands that open the rest by hand, and returns that note.
 */
export async function openOrNote(run: Run, requests: Request[], { to, foreign }: Target) {
  const remote = to?.remote ?? (await remoteOf(run.repository)) ?? 'origin';
  const home = await pushAddressOf(run.git, remote);
  const route: Route = { remote, home, upstream: to?.upstream };
  let left = requests;
  let obstacle = foreign
    ? `Nothing was pushed. ${foreign}`
    : 'Nothing was pushed, because gh or a remote is missing.';
  try {
    // This also finds a missing login before anything is pushed.
    if (to && home && left.length > 0) {
      const { isFork, isInOrganization } = await viewRepository(run.git.cwd, home);
      if (!isFork) delete route.upstream;
      route.isInOrganization = isInOrganization;
    }
    for (const request of to ? requests : []) {
      await open(run, request, route);
      left = left.slice(1);
    }
  } catch (error) {
    const name = left[0]?.head.name ?? '';
    const step = isOpen(run, name) ? 'updated' : 'opened';
    obstacle = `The pull request for ${name} was not ${step}. ${messageOf(error)}`;
  }
  if (left.length === 0) return null;
  const commands: string[][] = [];
  for (const request of left) {
    commands.push(['git', 'push', remote, ...branchesOf(request).map(({ name }) => name)]);
    if (!foreign && !isOpen(run, request.head.name))
      commands.push(['gh', ...(await ghArguments(run, request, route))]);
  }
  const note = [obstacle, 'To do it yourself:', ...commands.map(quoteCommand)].join('\n');
  run.note(note);
  return run.secrets.hide(note);
}

const isOpen = ({ state }: Run, branch: string) =>
  state.pullRequests.some(({ head }) => head === branch);

/**
 * The branches to push for a request. A blocker's branch is pushed with its own pull request, but a
 * branch that combines blockers has none.
 */
const branchesOf = ({ head, base }: Request) => (base?.combines ? [base, head] : [head]);

/** Pushes, never by force, and opens the pull request unless it is open already. */
async function open(run: Run, request: Request, route: Route): Promise<void> {
  const { remote } = route;
  const { workstream, head } = request;
  if (isOpen(run, head.name) && (await isPushed(run.git, head.sha))) return;
  const refspecs = branchesOf(request).map(({ name, sha }) => `${sha}:${branchRef(name)}`);
  const onlyThese = ['--no-follow-tags', '--recurse-submodules=no'];
  await run.git.run(['push', ...onlyThese, remote, ...refspecs], { hooks: true, porcelain: true });
  if (isOpen(run, head.name)) return;
  const url = await createPullRequest(run.git.cwd, await ghArguments(run, request, route));
  const base = targetOf(run, request) ?? '';
  run.report({ event: 'run.pull_request_opened', workstream, head: head.name, base, url });
}

/** A branch for each workstream, holding only its commits, on top of its blockers' branches. */
async function stackWorkstreams(run: Run, worktrees: Worktrees): Promise<Request[]> {
  const { spec } = run.state;
  const tasks = inPlanOrder(run.state);
  /**
   * For each workstream, the branch that its dependents stack on. If it changed nothing, that is
   * its own base.
   */
  const bases = new Map<string, Branch | null>();
  const requests: Request[] = [];
  const inWaves = workstreamBranches(spec).sort((a, b) => a.workstream.wave - b.workstream.wave);
  for (const { workstream, head, combined } of inWaves) {
    const { id, blockedBy } = workstream;
    const commits = tasks.flatMap(({ task, landed }) => (task.workstream === id ? landed : []));
    const blocksOthers = spec.workstreams.some((other) => other.blockedBy.includes(id));
    if (commits.length === 0 && !blocksOthers) continue;

    const [first = null, ...others] = unique(blockedBy.flatMap((id) => bases.get(id) ?? []));
    let base = first;
    if (first && combined && others.length > 0) {
      const make = (known?: string) => known ?? merge(worktrees, first, others);
      base = { ...(await build(run, combined, make)), combines: true };
    }
    bases.set(id, base);
    if (commits.length === 0) continue;

    const built = await build(run, head, async (known) => {
      const missing = known ? await missingFrom(run, known, commits) : commits;
      if (known && missing.length === 0) return known;
      const git = await worktrees.integration.at(known ?? base?.sha ?? spec.baseSha);
      if (await replay(git, missing)) {
        throw new Error(
          `the commits of ${id} build on those of a workstream that does not block it. \`planloom runs pr\` opens one for the whole run.`,
        );
      }
      return git.run(['rev-parse', 'HEAD']);
    });
    bases.set(id, built);
    requests.push({ workstream: id, head: built, base });
  }
  return requests;
}

async function merge(worktrees: Worktrees, first: Branch, others: Branch[]): Promise<string> {
  const git = await worktrees.integration.at(first.sha);
  for (const { name, sha } of others) {
    const conflict = await untilConflict(git, ['merge', '--ff', '-m', `Merge ${name}`, sha]);
    if (conflict)
      throw new Error(
        `${name} conflicts with ${first.name} in ${listOf(unique(pathsOf(conflict.stages)))}.`,
      );
  }
  return git.run(['rev-parse', 'HEAD']);
}

/** The follow-ups that landed after the branch at `sha` was built. A copy keeps its author and date. */
async function missingFrom({ git, state }: Run, sha: string, landed: string[]): Promise<string[]> {
  const keyOf = ({ author, message }: Commit) => `${author}\n${message.split('\n')[0]}`;
  const held = new Set((await commitsBetween(git, state.spec.baseSha, sha)).map(keyOf));
  return (await commitsBetween(git, state.spec.baseSha, state.tipSha))
    .filter((commit) => landed.includes(commit.sha) && !held.has(keyOf(commit)))
    .map((commit) => commit.sha);
}

/** `make` may only add to what was built before, since that may be on the remote already. */
async function build(
  run: Run,
  name: string,
  make: (known?: string) => string | Promise<string>,
): Promise<Branch> {
  const known = run.state.builtBranches.get(name);
  const sha = await make(known);
  if (sha !== known) run.report({ event: 'run.branch_built', branch: name, sha });
  const ref = known ? await readBranch(run.git, name) : undefined;
  // A branch that the user has since moved or checked out is left alone.
  if (!ref || (ref.sha === known && sha !== known && !ref.checkedOutIn)) {
    await swapRef(run.git, branchRef(name), ref?.sha ?? null, sha);
  }
  return { name, sha };
}
