import type { Problem } from '../../base/refusal';
import { count } from '../../base/words';
import type { Repository } from '../../git/repository';
import type { RunSpec } from '../core/spec';

/** What would make the run's pull requests other than the user expects. */
export async function pushWarnings(repository: Repository, spec: RunSpec): Promise<Problem[]> {
  if (!spec.push) return [];
  const { remote, upstream } = spec.push;
  const message = `If ${remote} is a fork, pull requests open on ${upstream}. \`gh repo set-default\` chooses another repository.`;
  const base = await unpushedBase(repository, spec, remote);
  return [...(upstream ? [{ message }] : []), ...base, ...unstackedNeeds(spec)];
}

/** As of the last fetch: a proposal does not use the network. */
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
