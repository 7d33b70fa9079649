import { unique } from '../../base/collections';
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
    const base =
      first && combined && others.length > 0
        ? { ...(await build(run, combined, () => merge(worktrees, first, others))), combines: true }
        : first;
    bases.set(id, base);
    if (commits.length === 0) continue;

    const built = await build(run, head, async () => {
      const git = await worktrees.integration.at(base?.sha ?? spec.baseSha);
      if (await replay(git, commits)) {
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

/** Builds a branch once per run: a resume must push the very commits that may be on the remote already. */
async function build(run: Run, name: string, make: () => Promise<string>): Promise<Branch> {
  const known = run.state.builtBranches.get(name);
  const sha = known ?? (await make());
  if (!known) run.record({ event: 'run.branch_built', branch: name, sha });
  if (!known || !(await readBranch(run.git, name))) {
    await swapRef(run.git, branchRef(name), null, sha);
  }
  return { name, sha };
}
