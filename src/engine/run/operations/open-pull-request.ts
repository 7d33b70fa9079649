import { Refusal } from '../../base/refusal';
import { readBranch } from '../../git/refs';
import { takeOver } from '../driver/take-over';
import { openOrNote } from '../publishing/publish';
import { pushTarget } from '../publishing/target';
import { findRun } from '../storage/runs';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

/**
 * Pushes a finished run's branch as it is now, and opens one pull request from it. The returned
 * view has only the notes from this attempt, so it has none if the attempt succeeded.
 */
export async function openPullRequest(
  path: string,
  runId?: string,
  { draft = false }: { draft?: boolean } = {},
): Promise<RunView> {
  const stored = await findRun(path, runId);
  const { repository, folder, state } = stored;
  const { branch, baseSha, baseBranch } = state.spec;
  if (!state.outcome) throw new Refusal(`Run ${state.run} has not ended yet.`);
  const sha = (await readBranch(repository.git, branch))?.sha;
  if (!sha) throw new Refusal(`The branch ${branch} is gone.`);
  if (sha === baseSha) throw new Refusal(`Nothing has landed on ${branch}.`);
  const note = await takeOver(
    stored,
    async (run, lock) => {
      const target = await pushTarget(repository, baseBranch);
      const request = { workstream: null, head: { name: branch, sha }, base: null, draft };
      const noted = await openOrNote(run, [request], target);
      run.journal.close();
      lock.release();
      return noted;
    },
    { alongside: true },
  );
  return { ...viewOfFolder(folder), notes: note ? [note] : [] };
}
