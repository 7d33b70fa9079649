import { Refusal } from '../../base/refusal';
import { readBranch, type Ref } from '../../git/refs';
import type { Run } from '../context/run';
import { whileLocked } from '../driver/take-over';
import { holdsWhatLanded } from '../landing/branch';
import { withTicks } from '../landing/tick-plan';
import { advance } from '../merging/checkout';
import { openOrNote } from '../publishing/publish';
import { pushTarget } from '../publishing/target';
import { findRun } from '../storage/runs';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

/**
 * Pushes the branch of a run that has ended, and opens one pull request from it. The returned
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
  const ref = await readBranch(repository.git, branch);
  if (!ref) throw new Refusal(`The branch ${branch} is gone.`);
  if (ref.sha === baseSha) throw new Refusal(`Nothing has landed on ${branch}.`);
  const note = await whileLocked(
    stored,
    async (run) => {
      const target = await pushTarget(repository, baseBranch);
      const sha = run.state.outcome === 'halted' ? await tickBranch(run, ref) : ref.sha;
      const request = { workstream: null, head: { name: branch, sha }, base: null, draft };
      return openOrNote(run, [request], target);
    },
    { alongside: true },
  );
  return { ...viewOfFolder(folder), notes: note ? [note] : [] };
}

/**
 * Ticks a halted run's landed tasks on its branch, and returns the new tip. Without the ticks, the
 * next run after the pull request is merged would do those tasks again.
 */
async function tickBranch(run: Run, ref: Ref): Promise<string> {
  const { git, state, journal } = run;
  const to = (await holdsWhatLanded(git, state, ref.sha)) ? await withTicks(run, ref.sha) : ref.sha;
  if (to === ref.sha) return to;
  const then = { event: 'run.plan_ticked', feature_branch_sha: to } as const;
  journal.record({ event: 'run.branch_moving', from_sha: ref.sha, to_sha: to, then });
  await run.hookQueue(() => advance(run, ref, to));
  journal.record(then);
  return to;
}
