// A rebase gives every task's last commit a new tree, so a merge verifies each of them again.
import { entryOf, groupBy } from '../../base/collections';
import { changesBetween } from '../../git/changes';
import { TaskFailure } from '../context/failure';
import type { Run } from '../context/run';
import type { Rebased } from '../core/activity';
import type { Logged } from '../core/events';
import { onlyTicks } from './tick-plan';
import { readLog } from '../storage/log';
import { eventsFile } from '../storage/paths';

/** What this merge has found out so far. */
interface Verdicts {
  /** The commits that have passed. */
  passed: Set<string>;
  /** Whether the last check failed on a task's commit, after the final commit had passed. */
  failsOnTheWay: boolean;
}

const verdicts = new WeakMap<Run, Verdicts>();
const verdictsOf = (run: Run) =>
  entryOf(verdicts, run, (): Verdicts => ({ passed: new Set(), failsOnTheWay: false }));

/** Whether the run passes on top of its base as a whole, but not after each of its tasks. */
export const failsOnTheWay = (run: Run) => verdictsOf(run).failsOnTheWay;

/**
 * Calls `verify` on the final commit of a merge, and then on each task's last commit that the rebase
 * has changed. When a failure is checked again, the commits that have passed are not.
 */
export async function verifyMerge(
  run: Run,
  rebased: Rebased,
  verify: (sha: string) => Promise<void>,
): Promise<void> {
  const found = verdictsOf(run);
  const once = async (sha: string) => {
    if (!found.passed.has(sha)) await verify(sha);
    found.passed.add(sha);
  };
  found.failsOnTheWay = false;
  await once(rebased.tip);
  for (const { sha, task } of await rewrittenEnds(run, rebased)) {
    await once(sha).catch((error: unknown) => {
      if (!(error instanceof TaskFailure)) throw error;
      found.failsOnTheWay = true;
      const message = `The final commit passes, but the last commit of task ${task} does not.\n${error.message}`;
      throw new TaskFailure(error.failure.type, message);
    });
  }
}

/** The rebased commits that end a landing, oldest first. Tasks that landed together have one end. */
async function rewrittenEnds(run: Run, { onto, tip }: Rebased) {
  const landings = readLog<Logged>(eventsFile(run.folder)).flatMap((event) =>
    event.event === 'task.merged' ? event : [],
  );
  const landingOf = new Map(
    landings.flatMap((landing) =>
      [...(landing.landed_with ?? []), landing]
        .flatMap(({ commit_shas }) => commit_shas ?? [])
        .map((sha) => [sha, landing] as const),
    ),
  );
  // A rebase keeps each commit's author, time and subject.
  const read = async (flags: string[], revisions: string[]) => {
    const args = ['log', '--format=%H %ae %at %s', ...flags, '--stdin'];
    const lines = await run.git.list(args, { input: `${revisions.join('\n')}\n` });
    return lines.map((line) => ({ sha: line.split(' ')[0] ?? '', key: line.replace(/^\S+/, '') }));
  };
  if (landingOf.size === 0) return [];
  const [originals, newestFirst] = await Promise.all([
    read(['--no-walk=unsorted', '--ignore-missing'], [...landingOf.keys()]),
    read(['--first-parent'], [tip, `^${onto}`]),
  ]);
  const alike = groupBy(originals, ({ key }) => key);
  const seen = new Set<object>();
  const ends: { sha: string; task: string }[] = [];
  for (const { sha, key } of newestFirst) {
    const landing = landingOf.get(alike.get(key)?.pop()?.sha ?? '');
    if (!landing || seen.has(landing)) continue;
    const isCovered =
      landingOf.has(sha) || (seen.size === 0 && (await isOnlyTicked(run, sha, tip)));
    seen.add(landing);
    if (!isCovered) ends.unshift({ sha, task: landing.task_id });
  }
  return ends;
}

async function isOnlyTicked({ git, state }: Run, from: string, to: string): Promise<boolean> {
  const [change, ...others] = await changesBetween(git, from, to);
  if (!change) return true;
  const isPlan = others.length === 0 && change.path === state.spec.planPath;
  return isPlan && onlyTicks(git, change.before.sha, change.sha);
}
