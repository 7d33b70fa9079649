import { basename } from 'node:path';
import { listRefs } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Graph } from '../../plan/graph';
import { Refusal } from '../../refusal';
import { topicOf, workstreamBranches } from '../core/names';

/** The branches that pull requests are opened from and against. */
export function branchesToPush(branch: string, { prStrategy, workstreams }: Graph): string[] {
  if (prStrategy !== 'one-per-workstream' || workstreams.length === 0) return [branch];
  return workstreamBranches({ branch, workstreams }).flatMap(({ combined, head }) =>
    combined ? [combined, head] : [head],
  );
}

/** `feature/<topic>`, or with `-2`, `-3` and so on: a new run never moves an existing branch. */
export async function freeBranch({ git }: Repository, planFile: string, graph: Graph) {
  const refs = await listRefs(git, 'refs/heads', 'refs/remotes/*/feature/*');
  const taken = refs.map(({ name }) =>
    name.replace(/^refs\/(heads|remotes\/[^/]+)\//, '').toLowerCase(),
  );
  const blocker = ['feature', 'autopilot'].find((name) => taken.includes(name));
  if (blocker) {
    throw new Refusal(
      `The branch "${blocker}" keeps git from making any ${blocker}/… branch. Rename it.`,
    );
  }
  const topic = topicOf(basename(planFile));
  const isFree = (branch: string) =>
    !taken.some((t) => `${t}/`.startsWith(`${branch.toLowerCase()}/`));
  for (let count = 1; ; count++) {
    const branch = `feature/${topic}${count > 1 ? `-${count}` : ''}`;
    if ([branch, ...branchesToPush(branch, graph)].every(isFree)) return branch;
  }
}
