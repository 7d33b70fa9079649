import { messageOf } from '../../base/refusal';
import { branchRef, isPushed } from '../../git/refs';
import { remoteOf } from '../../git/repository';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import type { Worktrees } from '../worktrees/worktrees';
import { createPullRequest } from './gh';
import { ghArguments, targetOf, type Request } from './request';
import { stackWorkstreams } from './stack';

/** Opens the pull requests that the approved plan asks for. The run succeeds whatever comes of it. */
export async function publish(run: Run, worktrees: Worktrees): Promise<void> {
  const { prStrategy, overrides, push, workstreams } = run.state.spec;
  if (!prStrategy || overrides.noPullRequests) return;
  const stacked = prStrategy === 'one-per-workstream' && workstreams.length > 0;
  await run.orNote('No pull request was opened', async () => {
    const requests = stacked ? await stackWorkstreams(run, worktrees) : bundled(run);
    await openOrNote(run, requests, push?.remote ?? null);
  });
}

function bundled({ state: { spec, tipSha } }: Run): Request[] {
  const head = { name: spec.branch, sha: tipSha };
  return tipSha === spec.baseSha ? [] : [{ workstream: null, head, base: null }];
}

/** With no `remote`, or after a failure, it notes the commands for what is left, and gives that note. */
export async function openOrNote(run: Run, requests: Request[], remote: string | null) {
  let left = requests;
  let obstacle = 'Nothing was pushed, because gh or a remote is missing.';
  for (const request of requests) {
    if (!remote) break;
    try {
      await open(run, request, remote);
      left = left.slice(1);
    } catch (error) {
      const { name } = request.head;
      const step = isOpen(run, name) ? 'updated' : 'opened';
      obstacle = `The pull request for ${name} was not ${step}. ${messageOf(error)}`;
      break;
    }
  }
  if (left.length === 0) return null;
  const to = remote ?? (await remoteOf(run.repository)) ?? 'origin';
  const commands: string[][] = [];
  for (const request of left) {
    commands.push(['git', 'push', to, ...branchesOf(request).map(({ name }) => name)]);
    if (!isOpen(run, request.head.name))
      commands.push(['gh', ...(await ghArguments(run, request, to))]);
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
async function open(run: Run, request: Request, remote: string): Promise<void> {
  const { workstream, head } = request;
  if (isOpen(run, head.name) && (await isPushed(run.git, head.sha))) return;
  const refspecs = branchesOf(request).map(({ name, sha }) => `${sha}:${branchRef(name)}`);
  const onlyThese = ['--no-follow-tags', '--recurse-submodules=no'];
  await run.git.run(['push', ...onlyThese, remote, ...refspecs], { hooks: true, porcelain: true });
  if (isOpen(run, head.name)) return;
  const url = await createPullRequest(run.git.cwd, await ghArguments(run, request, remote));
  const base = targetOf(run, request) ?? '';
  run.record({ event: 'run.pull_request_opened', workstream, head: head.name, base, url });
}
