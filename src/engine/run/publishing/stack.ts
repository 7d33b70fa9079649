import { unique } from '../../base/collections';
import { commitsBetween, type Commit } from '../../git/changes';
import { branchRef, readBranch, swapRef } from '../../git/refs';
import { replay } from '../../git/replay';
import type { Run } from '../context/run';
import { workstreamBranches } from '../core/names';
import { inPlanOrder } from '../landing/history';
import type { Worktrees } from '../worktrees/worktrees';
import type { Branch, Request } from './request';

/** A branch for each workstream, holding only its commits, on top of its blockers' branches. */
export async function stackWorkstreams(run: Run, worktrees: Worktrees): Promise<Request[]> {
  const { spec } = run.state;
  const tasks = inPlanOrder(run.state);
  /** What a dependent stacks on. A workstream that changed nothing passes on its own base. */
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
    await git.run(['merge', '--ff', '-m', `Merge ${name}`, sha], { porcelain: true });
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
  if (sha !== known) run.record({ event: 'run.branch_built', branch: name, sha });
  const ref = known ? await readBranch(run.git, name) : undefined;
  // A branch that the user has moved or checked out since is theirs.
  if (!ref || (ref.sha === known && sha !== known && !ref.checkedOutIn)) {
    await swapRef(run.git, branchRef(name), ref?.sha ?? null, sha);
  }
  return { name, sha };
}
