import { basename } from 'node:path';
import { topicOf } from '../../base/names';
import { listRefs } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Graph } from '../../plan/graph/graph';
import { workstreamBranches } from '../core/names';

/** The branches that pull requests are opened from and against. */
export function branchesToPush(branch: string, { prStrategy, workstreams }: Graph): string[] {
  if (prStrategy !== 'one-per-workstream' || workstreams.length === 0) return [branch];
  return workstreamBranches({ branch, workstreams }).flatMap(({ combined, head }) =>
    combined ? [combined, head] : [head],
  );
}

/** The names that a new branch must not take, in lower case for case-blind disks. */
export const branchNames = async ({ git }: Repository) =>
  (await listRefs(git, 'refs/heads', 'refs/remotes/*/feature/*')).map(({ name }) =>
    name.replace(/^refs\/(heads|remotes\/[^/]+)\//, '').toLowerCase(),
  );

export function branchObstacle(taken: string[]): string | null {
  const name = ['feature', 'autopilot'].find((prefix) => taken.includes(prefix));
  return name
    ? `The branch "${name}" keeps git from making any ${name}/… branch. Rename it.`
    : null;
}

/** `feature/<topic>`, or with `-2`, `-3` and so on: a new run never moves an existing branch. */
export function freeBranch(taken: string[], planFile: string, graph: Graph): string {
  const topic = topicOf(basename(planFile));
  const isFree = (branch: string) =>
    !taken.some((t) => `${t}/`.startsWith(`${branch.toLowerCase()}/`));
  for (let count = 1; ; count++) {
    const branch = `feature/${topic}${count > 1 ? `-${count}` : ''}`;
    if ([branch, ...branchesToPush(branch, graph)].every(isFree)) return branch;
  }
}
