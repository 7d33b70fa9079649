import { mkdirSync, writeFileSync } from 'node:fs';
import { isAbsolute, posix } from 'node:path';
import { logFailure } from '../../base/log';
import { pathWithin } from '../../git/ignored-files';
import { wasLaunched, writeRecord } from '../../jobs/records';
import { fullDiskAmong } from '../../platform/disk';
import { identify, type ProcessId } from '../../platform/process';
import { writeConflictReport } from '../conflicts/report';
import { asTaskFailure } from '../context/failure';
import { runJobOf } from '../context/jobs';
import type { Run } from '../context/run';
import type { Finding } from '../core/events';
import { tasksWith } from '../core/state';
import { workOf, type TaskState } from '../core/task';
import { ensureBranch, moveBranch, reclaimBranch } from '../landing/branch';
import { rebaseTask, runCheck } from '../landing/candidate';
import { collect } from '../landing/collect';
import { authorOfLine, orderHistory } from '../landing/history';
import { tickPlan } from '../landing/tick-plan';
import { writeBaseConflictReport } from '../merging/conflict';
import { moveBoth, readTips, rebaseOnBase } from '../merging/merge';
import { publish } from '../publishing/publish';
import {
  finalReviewJob,
  finalReviewWorktree,
  reportFile,
  reviewWorktree,
  runningJob,
} from '../storage/paths';
import { baseStatus } from '../view/base';
import { canMerge } from '../view/next-steps';
import { observe } from '../view/observe';
import { renderReport } from '../view/report';
import { borrow } from '../worktrees/borrow';
import { cleanUp } from '../worktrees/clean-up';
import { setUpIfImported } from '../worktrees/imported';
import { setAside } from '../worktrees/own-worktrees';
import { RepositoryWatch } from '../worktrees/watch';
import { Worktrees } from '../worktrees/worktrees';
import type { Effects } from './effects';
import { launchReview, launchTurn } from './launch';

/** The loop's effects on real git and real agents. */
export function realEffects(run: Run): Effects {
  const { repository, folder, state } = run;
  const worktrees = new Worktrees(run);
  const watch = new RepositoryWatch(run);
  let engine: ProcessId | null = null;
  /**
   * Maps each user message as it was logged, with credentials hidden, to the text that was typed.
   */
  const typed = new Map<string, string>();
  const asTyped = (task: TaskState): TaskState => ({
    ...task,
    turns: task.turns.map((turn) => ({
      ...turn,
      told: turn.told.map((told) => ({ ...told, text: typed.get(told.text) ?? told.text })),
    })),
  });
  /** An error before an agent starts fails its task, and not the whole run. */
  const failTask = (error: unknown): never => {
    throw asTaskFailure(error, 'isolation_failed');
  };
  return {
    now: () => Date.now(),
    fullDisk: () => fullDiskAmong(repository.commonDir, folder, state.worktreesPath),
    hideSecrets: (text) => run.secrets.hide(text),
    hideInMessage(text) {
      const hidden = run.secrets.hideCredentials(text);
      typed.set(hidden, text);
      return hidden;
    },
    placeFor: (task, base) => worktrees.placeFor(task, base),
    borrow: (base) => borrow(run, base).catch(failTask),
    setAside: (task, from) => setAside(run, task, from).catch(failTask),
    shareBudget(shares) {
      for (const [task, usd] of shares) {
        const job = runningJob(folder, task);
        mkdirSync(job, { recursive: true });
        if ((engine ??= identify(process.pid))) writeRecord(job, 'share', { usd, engine });
      }
    },
    prepareWorktree: (task, slot) => worktrees.own.prepared.prepare(task, slot),
    openWorktree: (task, site) =>
      Promise.all([worktrees.of(task).open(task, site), watch.begin()])
        .then(([conflict]) => setUpIfImported(run, site).then(() => conflict))
        .catch(failTask),
    async runAgent(task, launch, { signal, onProgress }) {
      const { id } = task.task;
      const job = runningJob(folder, task);
      const isTurn = task.phase.kind === 'working';
      // The engine may have crashed after it logged a review's start, and before the launch.
      if (!launch && !wasLaunched(job)) return { state: 'lost', costUSD: 0, activity: null };
      const start =
        launch &&
        (() =>
          (isTurn
            ? launchTurn(run, asTyped(task), launch, signal)
            : launchReview(run, worktrees, task, launch, signal)
          ).catch(failTask));
      const status = await runJobOf(run, job, start, {
        signal,
        onProgress(progress) {
          run.progress.set(id, progress);
          run.journal.onEvent();
          onProgress(progress);
        },
      }).finally(() => run.progress.delete(id));
      if (!isTurn) worktrees.reviews.close(reviewWorktree(state, task));
      // After a resume, the included files' secrets may not be known yet, and the agent may quote one.
      await run.includedFiles();
      return status;
    },
    async runFinalReview(launch, { signal }) {
      const job = finalReviewJob(folder, state);
      if (!launch && !wasLaunched(job)) return { state: 'lost', costUSD: 0, activity: null };
      const start =
        launch && (() => launchReview(run, worktrees, null, launch, signal).catch(failTask));
      const status = await runJobOf(run, job, start, { signal });
      worktrees.reviews.close(finalReviewWorktree(state));
      return status;
    },
    async ownersOf(findings) {
      const view = observe(folder, state, { live: true });
      const ownerOf = async ({ file, line }: Finding) => {
        const path =
          file &&
          posix.normalize(
            (isAbsolute(file) && pathWithin(finalReviewWorktree(state), file)) || file,
          );
        const byLine = path && line ? await authorOfLine(view, state.tipSha, path, line) : null;
        const writers = tasksWith(state, 'merged').filter(
          ({ landedFiles }) => path && landedFiles.includes(path),
        );
        return (
          byLine ?? writers.sort((a, b) => a.settledSeq - b.settledSeq).at(-1)?.task.id ?? null
        );
      };
      return Promise.all(findings.map(ownerOf));
    },
    collect: (task, checks, message) => collect(run, worktrees, task, checks, message),
    rebase: async (task, ahead) =>
      rebaseTask(run, worktrees, task, ahead ?? (await ensureBranch(run))),
    check: (action, signal) => runCheck(run, worktrees, action, signal),
    async presentConflict(task, conflict) {
      if (!task) return writeBaseConflictReport(run, conflict.stages, conflict.onto);
      const work = task.resolving?.work ?? workOf(task);
      if (work) await worktrees.own.ensure(task, work.tip);
      return writeConflictReport(run, task, conflict);
    },
    moveBranch: (from, to, announce) => moveBranch(run, from, to, announce),
    release: (task) => run.inBackground(worktrees.own.release(task)),
    finalMove: (step) => (step === 'order' ? orderHistory(run, worktrees) : tickPlan(run)),
    async finish(outcome) {
      await worktrees.own.prepared.stop();
      if (outcome === 'succeeded') {
        await watch.report();
        await publish(run, worktrees);
        await run.orNote('Some worktrees are left for `planloom runs gc`', () =>
          cleanUp(run, worktrees, 'all'),
        );
        return writeReport(run, outcome);
      }
      // A task that did not land may have committed on the branch. No step may keep the run from halting.
      await reclaimBranch(run).catch(logFailure('Reading the branch'));
      await watch.report();
      await cleanUp(run, worktrees, 'landed').catch(logFailure('Cleaning up'));
      await writeReport(run, outcome).catch(logFailure('Writing the report'));
    },
    readTips: () => readTips(run),
    rebaseOnBase: (tips, checks) => rebaseOnBase(run, tips, checks),
    moveBoth: (tips, to, announce) => moveBoth(run, tips, to, announce),
  };
}

export async function writeReport({ folder, state }: Run, outcome = state.outcome): Promise<void> {
  const view = observe(folder, { ...state, outcome }, { live: true });
  writeFileSync(
    reportFile(folder),
    renderReport(view, canMerge(view) ? await baseStatus(view) : undefined),
  );
}
