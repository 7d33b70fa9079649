import { showDiffs } from '../conflicts/diffs';
import { completeMerge, markResolved, startResolving, takeSide } from '../conflicts/resolve';
import { reviewConflict } from '../conflicts/review';
import { onFile } from '../conflicts/targets';
import { addDependsOn, markSequential } from '../conflicts/ways-out';
import { showConflictReport, showRunReport } from '../documents/report';
import { onRun, onTask } from '../run-model/targets';
import { showChanges } from '../runs/changes';
import * as run from '../runs/run-commands';
import * as task from '../runs/task-commands';
import type { Command } from '../services';
import { trusted } from '../trust';

export const commandsOnRuns: Record<string, Command> = {
  'planloom.refreshRuns': ({ poller }) => poller.refresh(),
  'planloom.checkSetup': trusted(run.checkSetup),
  'planloom.releaseLock': trusted(run.releaseLock),

  'planloom.cancelRun': onRun('cancel', run.cancel),
  'planloom.resumeRun': onRun('resume', (services, view) => services.resume(view.run)),
  'planloom.openReport': onRun('report', (_, view) => showRunReport(view)),
  'planloom.showRunChanges': onRun('changes', (_, view) => showChanges(view)),
  'planloom.openPullRequest': onRun('pullRequest', run.pullRequest),
  'planloom.cleanUpRun': onRun('cleanUp', run.cleanUp),

  'planloom.goToTask': onTask('goTo', (_, target) => task.goToTask(target)),
  'planloom.showLog': onTask('log', (_, target) => task.showLog(target)),
  'planloom.showTaskChanges': onTask('changes', (_, { view, task }) => showChanges(view, task)),
  'planloom.openWorktree': onTask('worktree', (_, target) => task.openWorktree(target)),
  'planloom.openTerminal': onTask('worktree', (_, target) => task.openWorktreeInTerminal(target)),
  'planloom.revealWorktree': onTask('worktree', (_, target) => task.revealWorktree(target)),
  'planloom.retryTask': onTask('retry', (services, { view, task }) =>
    services.resume(view.run, [task.id]),
  ),

  'planloom.reviewConflict': onTask('review', reviewConflict),
  'planloom.openConflictReport': onTask('review', (_, { view, task }) =>
    showConflictReport(view, task),
  ),
  'planloom.addDependsOn': onTask('review', addDependsOn),
  'planloom.markSequential': onTask('review', markSequential),
  'planloom.compareFile': onFile((_, target) => showDiffs(target)),
  'planloom.resolveFile': onFile(startResolving),
  'planloom.takeSide': onFile(takeSide),
  'planloom.markResolved': onFile(markResolved),
  'planloom.completeMerge': onFile(completeMerge),
};
