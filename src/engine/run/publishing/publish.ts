import { messageOf } from '../../base/refusal';
import { branchRef, isPushed } from '../../git/refs';
import { remoteOf } from '../../git/repository';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import type { Worktrees } from '../worktrees/worktrees';
import { pushAddressOf } from './address';
import { createPullRequest, isFork } from './gh';
import { ghArguments, targetOf, type Request, type Route } from './request';
import { stackWorkstreams } from './stack';
import { pushTarget, type Target } from './target';

/** Opens the pull requests that the approved plan asks for. The run succeeds whatever comes of it. */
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

/** With no destination, or after a failure, it notes the commands for what is left, and gives that note. */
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
    if (to && home && left.length > 0 && !(await isFork(run.git.cwd, home))) delete route.upstream;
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

/** A blocker's branch goes up with its own pull request. One that combines blockers has none. */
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
  run.record({ event: 'run.pull_request_opened', workstream, head: head.name, base, url });
}
