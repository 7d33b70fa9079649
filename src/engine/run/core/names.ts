import { createHash } from 'node:crypto';
import { safeName } from '../../base/names';
import type { RunSpec } from './spec';
import type { TaskState } from './task';

export const hashOf = (...parts: unknown[]) =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex');

/** The run's own folders, and the names that Windows keeps for devices. */
const RESERVED = /^(integration|shared|head|con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** A name for each id that is safe as a folder and in a ref, even on a case-insensitive disk. */
export function slugsFor(ids: string[], given = new Map<string, string>()): Map<string, string> {
  const slugs = new Map(given);
  const taken = new Set([...given.values()].map((slug) => slug.toLowerCase()));
  for (const id of ids) {
    if (slugs.has(id)) continue;
    let slug = safeName(id, 32);
    while (!slug || RESERVED.test(slug) || taken.has(slug.toLowerCase())) {
      slug = `${slug.replaceAll('.', '-') || 'task'}-${hashOf(id).slice(0, 6)}`;
    }
    taken.add(slug.toLowerCase());
    slugs.set(id, slug);
  }
  return slugs;
}

export const taskBranch = (run: string, slug: string) => `autopilot/${run}/${slug}`;

/** Names the folder of the task's latest turn. */
export const turnJobName = ({ task, attempt, starts }: TaskState) =>
  `${task.slug}_agent-${attempt}${starts > 1 ? `-turn-${starts}` : ''}`;

export const reviewJobName = ({ task, reviews }: TaskState) =>
  `${task.slug}_review-${reviews.count}`;

export const savedRefs = (run: string) => `refs/planloom/saved/${run}/`;

/** Each workstream's own branch, and the one that combines its blockers if it has several. */
export function workstreamBranches({
  branch,
  workstreams,
}: Pick<RunSpec, 'branch' | 'workstreams'>) {
  const slugs = slugsFor(workstreams.map(({ id }) => id));
  return workstreams.map((workstream) => {
    const head = `${branch}-${slugs.get(workstream.id)}`;
    // Slugs never contain an underscore, so this cannot collide with a workstream's branch.
    return { workstream, head, combined: workstream.blockedBy.length > 1 ? `${head}_base` : null };
  });
}
