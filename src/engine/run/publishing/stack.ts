import { branchRef, readBranch, swapRef } from '../../git/refs';
import { replay } from '../../git/replay';
import { unique } from '../../plan/graph/collections';
import { workstreamBranches } from '../core/names';
import { inPlanOrder } from '../landing/history';
import type { Run } from '../run';
import type { Workspaces } from '../workspaces/workspaces';

export interface Branch {
  name: string;
  sha: string;
}

/** One pull request to open. */
export interface Request {
  workstream: string | null;
  head: Branch;
  /** Null for the branch that the run started from. */
  base: Branch | null;
}

/** A branch for each workstream, holding only its commits, on top of its blockers' branches. */
export async function stackWorkstreams(run: Run, places: Workspaces): Promise<Request[]> {
  const { spec } = run.state;
  const tasks = inPlanOrder(run.state);
  /** What a dependent stacks on. A workstream that changed nothing passes on its own blockers. */
  const footings = new Map<string, Branch[]>();
  const requests: Request[] = [];
  const inWaves = workstreamBranches(spec).sort((a, b) => a.workstream.wave - b.workstream.wave);
  for (const { workstream, head, combined } of inWaves) {
    const blockers = unique(workstream.blockedBy.flatMap((id) => footings.get(id) ?? []));
    const commits = tasks.flatMap(({ task, landed }) =>
      task.workstream === workstream.id ? landed : [],
    );
    footings.set(workstream.id, blockers);
    if (commits.length === 0) continue;

    let [base = null] = blockers;
    if (base && blockers.length > 1) {
      const [first, others] = [base.sha, blockers.slice(1)];
      base = await build(run, combined ?? `${head}_base`, async () => {
        const git = await places.integration.at(first);
        for (const { name, sha } of others)
          await git.run(['merge', '--ff', '-m', `Merge ${name}`, sha]);
        return git.run(['rev-parse', 'HEAD']);
      });
    }
    const onto = base?.sha ?? spec.baseSha;
    const built = await build(run, head, async () => {
      const git = await places.integration.at(onto);
      if (await replay(git, commits)) {
        throw new Error(
          `the commits of ${workstream.id} build on those of a workstream that does not block it.`,
        );
      }
      return git.run(['rev-parse', 'HEAD']);
    });
    footings.set(workstream.id, [built]);
    requests.push({ workstream: workstream.id, head: built, base });
  }
  return requests;
}

/** Once for a run: a resume must push the very commits that may be on the remote already. */
async function build(run: Run, name: string, make: () => Promise<string>): Promise<Branch> {
  const known = run.state.builtBranches.get(name);
  const sha = known ?? (await make());
  if (!known) run.record({ event: 'run.branch_built', branch: name, sha });
  if (!known || !(await readBranch(run.git, name)))
    await swapRef(run.git, branchRef(name), null, sha);
  return { name, sha };
}
