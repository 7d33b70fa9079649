// `git clean -xdf` and `git stash --all` delete a live run's folder, since git ignores it. They
// pass over its worktrees, and the engine still holds all that a resume needs.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { debug } from '../../base/log';
import { entriesOf } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { Lock } from '../storage/lock';
import { eventsFile, jobsFolder, makeIgnoredFolder } from '../storage/paths';

const DELETING_MS = 1000;

const hasWorktrees = (folder: string) => entriesOf(folder).length > 0;

/** Gives a function to call often, which puts the run's files back if they are gone. */
export function restorer(run: Run, lock: Lock): () => void {
  const { folder, state, journal, repository } = run;
  let restoredAt = -Infinity;
  let goneAt: number | undefined;
  const restore = () => {
    const isGone = !existsSync(eventsFile(folder));
    goneAt = isGone ? (goneAt ?? performance.now()) : undefined;
    // A new file would make a `git clean` that is still at work there fail.
    if (goneAt && existsSync(dirname(folder)) && performance.now() - goneAt < DELETING_MS) return;
    if (isGone) restoredAt = performance.now();
    // It must have been read before it is deleted.
    const { planText } = run;
    // Git may still be deleting, so all is looked at again for a while.
    if (performance.now() - restoredAt > 60_000 || !existsSync(repository.commonDir)) return;
    // The worktrees' folder is removed at the run's end, and must not come back.
    for (const ignored of [dirname(folder), ...[state.worktreesPath].filter(hasWorktrees)]) {
      if (!existsSync(join(ignored, '.gitignore'))) makeIgnoredFolder(ignored);
    }
    mkdirSync(jobsFolder(folder), { recursive: true });
    lock.renew();
    const plan = join(folder, state.planCopy);
    if (!existsSync(plan)) writeFileSync(plan, planText);
    if (!isGone) return;
    journal.restore();
    run.note(
      "The run's folder was deleted, as by `git clean`, and has been put back without the earlier logs.",
    );
  };
  return () => {
    try {
      restore();
    } catch (error) {
      debug("The run's folder could not be put back", error);
    }
  };
}
