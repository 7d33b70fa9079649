import { basename, dirname } from 'node:path';
import { topicOf } from '../../base/names';
import { Refusal } from '../../base/refusal';
import { branchRef, listRefs } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Graph } from '../../plan/graph/graph';
import { workstreamBranches } from '../core/names';
import type { RunSpec } from '../core/spec';

type Stacking = Pick<Graph, 'prStrategy' | 'workstreams'>;

/** The branches that pull requests are opened from and against. */
export function branchesToPush(branch: string, { prStrategy, workstreams }: Stacking): string[] {
  if (prStrategy !== 'one-per-workstream' || workstreams.length === 0) return [branch];
  return workstreamBranches({ branch, workstreams }).flatMap(({ combined, head }) =>
    combined ? [combined, head] : [head],
  );
}

/** The names that a new branch must not take, in lower case for case-insensitive file systems. */
export const branchNames = async ({ git }: Repository, remote = 'feature/*') =>
  (await listRefs(git, 'refs/heads', `refs/remotes/*/${remote}`)).map(({ name }) =>
    name.replace(/^refs\/(heads|remotes\/[^/]+)\//, '').toLowerCase(),
  );

export function branchObstacle(taken: string[], chosen?: string): string | null {
  const name = [...(chosen === undefined ? ['feature'] : []), 'autopilot'].find((prefix) =>
    taken.includes(prefix),
  );
  return name
    ? `The branch "${name}" keeps git from making any ${name}/… branch. Rename it.`
    : null;
}

/** The branch that is in the way of one of a run's. Git cannot have both `a` and `a/b`. */
export function clashOf(taken: string[], branch: string, graph: Stacking): string | undefined {
  const wanted = [branch, ...branchesToPush(branch, graph)].map((name) => `${name.toLowerCase()}/`);
  return taken.find((t) => wanted.some((w) => `${t}/`.startsWith(w) || w.startsWith(`${t}/`)));
}

/** What a plan's branch is named after: its file's name, unless that says nothing about the plan. */
export function topicOfPlan({ planFile, title }: Pick<RunSpec, 'planFile' | 'title'>): string {
  // Spec Kit, Kiro and OpenSpec call every plan tasks.md, in a folder that is named for its feature.
  const topic = topicOf(basename(/[\\/]tasks\.md$/i.test(planFile) ? dirname(planFile) : planFile));
  const titled = topicOf(
    title.replace(/^(implementation )?plan:\s*|\s+implementation plan$/gi, ''),
  );
  // Claude Code names the plans in its folder at random. Elsewhere, look for `cozy-wandering-otter`.
  const isRandom =
    /[\\/]\.claude[^\\/]*[\\/]plans$/.test(dirname(planFile)) ||
    (/^[a-z]+-[a-z]+ing-[a-z]+$/.test(topic) &&
      !topic.split('-').some((word) => titled.split('-').includes(word)));
  return isRandom ? titled : topic;
}

/** `feature/<topic>`, or with `-2`, `-3` and so on: a new run never moves an existing branch. */
export function freeBranch(taken: string[], topic: string, graph: Stacking): string {
  const others = taken.filter((name) => name !== 'feature');
  for (let count = 1; ; count++) {
    const branch = `feature/${topic}${count > 1 ? `-${count}` : ''}`;
    if (!clashOf(others, branch, graph)) return branch;
  }
}

/** Returns the branch name that the user chose, or throws a `Refusal` if it is invalid or taken. */
export async function chosenBranch(repository: Repository, branch: string, graph: Stacking) {
  const isValid =
    !/^(-|@$|HEAD$|refs\/)/.test(branch) &&
    (await repository.git.ask(['check-ref-format', branchRef(branch)])) !== null;
  if (!isValid) throw new Refusal(`Git does not take "${branch}" as a branch's name.`);
  if (/^autopilot(\/|$)/i.test(branch)) {
    throw new Refusal(`The tasks' own branches are under autopilot/. Choose another name.`);
  }
  const clash = clashOf(await branchNames(repository, `${branch}*`), branch, graph);
  if (!clash) return branch;
  const message = `The branch ${clash} exists, here or on a remote, and a run makes its own branch. Choose another name than ${branch}.`;
  throw new Refusal([{ code: 'branch-taken', message }]);
}

/**
 * Whether the branch may get the next free name, if a concurrent run has taken its name since the
 * proposal. It may not if the user chose the name or approved a push of it.
 */
export const mayRename = ({ overrides, push }: RunSpec) =>
  overrides.alongside && !overrides.branch && !push;

export async function branchAtStart(repository: Repository, spec: RunSpec): Promise<string> {
  const { branch } = spec;
  if (!mayRename(spec)) return branch;
  const taken = await branchNames(repository);
  return clashOf(taken, branch, spec) ? freeBranch(taken, topicOfPlan(spec), spec) : branch;
}
