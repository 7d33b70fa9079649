import { buildReviewPrompt } from '../../agents/review';
import { launch, type JobSite } from '../context/jobs';
import type { Run } from '../context/run';
import { lastReport } from '../core/task-state';
import { firstSlots } from '../core/slots';
import { reviewJob, reviewWorktree } from '../storage/paths';
import type { Worktrees } from '../worktrees/worktrees';

/** The reviewer gets a worktree of its own, so that nothing that it writes can land. */
export async function launchReview(
  run: Run,
  worktrees: Worktrees,
  site: Omit<JobSite, 'cwd'>,
  capUSD: number | null,
): Promise<void> {
  const { task } = site;
  const { spec } = run.state;
  const { review, agents } = spec.config.planloom;
  if (!task.completed || !review) throw new Error(`Task ${task.task.id} has nothing to review.`);
  const { base_sha: base, task_branch_tip_sha: tip } = task.completed;
  const cwd = reviewWorktree(run.state, task);
  const [diff] = await Promise.all([
    run.git.run(['diff-tree', '-r', '--patch', '--find-renames', base, tip]),
    worktrees.reviews.open(cwd, tip),
  ]);
  const prompt = buildReviewPrompt({
    planText: run.planText,
    shared: spec.shared,
    task: task.task,
    diff,
    report: lastReport(task) ?? null,
    remarks: task.turns.flatMap(({ told }) =>
      told.flatMap(({ cause, text }) => (cause === 'user' ? text : [])),
    ),
  });
  const { agent } = review;
  await launch(
    run,
    { ...site, cwd, slot: firstSlots(spec).review + site.slot },
    {
      folder: reviewJob(run.folder, task),
      capUSD,
      work: {
        kind: 'agent',
        ...{ agent, settings: agents[agent] ?? {}, prompt },
        ...{ role: null, scripts: [], writes: [], access: 'read-only' },
      },
    },
  );
}
