import * as vscode from 'vscode';
import * as comments from '../comments/commands';
import type { ShownComment } from '../comments/threads';
import { showDiffs } from '../conflicts/diffs';
import { completeMerge, markResolved, startResolving, takeSide } from '../conflicts/resolve';
import { addDependsOn, markSequential, reviewConflict } from '../conflicts/review';
import { onFile } from '../conflicts/tabs';
import { showConflictReport, showRunReport } from '../documents/documents';
import type { RunNode } from '../run-model/nodes';
import { onRun, onTask } from '../run-model/targets';
import { merge, switchTo } from '../runs/last-step';
import * as run from '../runs/run-commands';
import * as steering from '../runs/steer';
import * as task from '../runs/task-commands';
import type { Command, Services } from '../services';
import { trusted } from '../trust';

const isDriven = ({ runs }: Services, node?: RunNode) => node && runs.isDriven(node.run);
const resumeRun = onRun('resume', (services, view) => services.resume(view.run));

export const commandsOnRuns: Record<string, Command> = {
  'planloom.refreshRuns': ({ poller }) => poller.refresh(),
  'planloom.checkSetup': trusted(run.checkSetup),
  'planloom.releaseLock': trusted(run.releaseLock),

  'planloom.cancelRun': onRun('cancel', run.cancel),
  'planloom.pauseRun': onRun('pause', steering.pause),
  'planloom.amendRun': onRun('amend', steering.amend),
  // The second click of a double click can come when the run has already resumed.
  'planloom.resumeRun': (services, ...args) =>
    isDriven(services, ...args) || resumeRun(services, ...args),
  'planloom.openReport': onRun('report', (_, view) => showRunReport(view)),
  'planloom.showRunChanges': onRun('changes', (_, view) => task.showChanges(view)),
  'planloom.mergeRun': onRun('merge', merge),
  'planloom.switchToBranch': onRun('merge', (_, view) => switchTo(view)),
  'planloom.openPullRequest': onRun('finished', run.pullRequest),
  'planloom.cleanUpRun': onRun('cleanUp', run.cleanUp),

  'planloom.goToTask': onTask('goTo', (_, target) => task.goToTask(target)),
  'planloom.showLog': onTask('log', (_, { task: { id, log } }) => task.showLog(`Task ${id}`, log)),
  'planloom.showAgentLog': onTask('agentLog', (_, { task: { id, agentLog } }) =>
    task.showLog(`Task ${id} agent`, agentLog),
  ),
  'planloom.showTaskChanges': onTask('changes', (_, target) =>
    task.showChanges(target.view, target.task),
  ),
  'planloom.openWorktree': onTask('worktree', (_, target) => task.openWorktree(target)),
  'planloom.openTerminal': onTask('worktree', (_, target) => task.openTerminal(target)),
  'planloom.openContainer': onTask('container', (_, target) => task.openContainer(target)),
  'planloom.openSession': onTask('session', task.openSession),
  'planloom.revealWorktree': onTask('worktree', (_, target) => task.revealWorktree(target)),

  'planloom.answerTask': onTask('answer', ({ waiting }, target) => waiting.reveal(target)),
  'planloom.tellTask': onTask('tell', steering.tell),
  'planloom.goOn': onTask('goOn', steering.goOn),
  'planloom.acceptTask': onTask('accept', steering.accept),
  'planloom.retryTask': onTask('retry', steering.send('retry')),
  'planloom.stopTask': onTask('stop', steering.send('stop')),
  'planloom.skipTask': onTask('skip', steering.skip),

  'planloom.addComment': trusted(comments.addComment),
  'planloom.commentOnLine': trusted(comments.commentOnLine),
  'planloom.addCommentAndSend': trusted(comments.addAndSend),
  'planloom.sendComments': trusted(comments.sendComments),
  'planloom.discardComments': comments.discardComments,
  'planloom.editComment': ({ threads }, comment: ShownComment) =>
    threads.setMode(comment, vscode.CommentMode.Editing),
  'planloom.saveComment': comments.saveComment,
  'planloom.cancelCommentEdit': ({ threads }, comment: ShownComment) =>
    threads.setMode(comment, vscode.CommentMode.Preview),
  'planloom.deleteComment': ({ drafts }, { id }: ShownComment) => drafts.remove([id]),

  'planloom.resolveByAgent': onTask('review', steering.resolveByAgent),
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
