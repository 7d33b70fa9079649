import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { count, groupBy, Refusal, tasksLabel } from '../../engine/api/basics';
import { authorOfLine, type RunView } from '../../engine/api/runs';
import { reviewOf, type DiffSide } from '../documents/documents';
import { confirm } from '../notice';
import { TASK_ABILITIES } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import { pick } from '../run-model/targets';
import type { Services } from '../services';
import { plain } from '../text';
import { turnOf } from './draft';
import type { ShownComment } from './threads';

/**
 * Chooses the task that receives a comment: the one that wrote the line, or else the one whose diff
 * is open, or else one that the user picks.
 */
async function recipientOf({ diffs }: Services, view: RunView, review: DiffSide, line: number) {
  const own = view.tasks.find(({ id }) => id === review.task);
  const version = await diffs.versionOf(review);
  const hasLanded = version && 'commit' in version && (!own || own.state === 'merged');
  const author = hasLanded && (await authorOfLine(view, version.commit, version.path, line));
  const writer = view.tasks.find(({ id }) => id === author) ?? own;
  if (writer && !writer.manual) return writer.id;
  const items = view.tasks.filter(TASK_ABILITIES.tell).map((task) => ({
    label: plain(taskTitle(task)),
    description: 'No agent wrote this line. Send the comment to this one',
    value: task.id,
  }));
  return pick('Which task is the comment for?', items, 'No task of this run can take a comment.');
}

/** Stores a draft comment. Returns false if the user did not choose a task to send it to. */
async function addDraft(services: Services, uri: vscode.Uri, line: number, text: string) {
  const { runs, drafts } = services;
  const review = reviewOf(uri);
  const view = review && runs.get(review.run);
  if (!view) throw new Refusal('The run that this diff belongs to has been cleaned up.');
  const to = await recipientOf(services, view, review, line);
  if (!to) return false;
  const quote = (await vscode.workspace.openTextDocument(uri)).lineAt(line - 1).text;
  const { run, task: diff, path } = review;
  drafts.add({ id: randomUUID(), run, diff, to, path, line, quote, text });
  return true;
}

/** Turns the text in a comment box into a draft. Returns false if the text stays in the box. */
export async function addComment(services: Services, { thread, text }: vscode.CommentReply) {
  const line = (thread.range?.end.line ?? 0) + 1;
  if (text.trim() && !(await addDraft(services, thread.uri, line, text))) return false;
  // VS Code created an empty thread for the input box. Planloom shows the draft in its own thread.
  if (!thread.comments.length) thread.dispose();
  return true;
}

/**
 * Adds a comment at the cursor. VS Code's own command for this does not work in a multi-file diff.
 */
export async function commentOnLine(services: Services) {
  const editor = vscode.window.activeTextEditor;
  const review = editor && reviewOf(editor.document.uri);
  if (!review) throw new Refusal("Put the cursor on the changed side of a task's or a run's diff.");
  const line = editor.selection.active.line + 1;
  const title = plain(`Comment on ${review.path}:${line}`);
  const text = await vscode.window.showInputBox({ title, ignoreFocusOut: true });
  if (text?.trim()) await addDraft(services, editor.document.uri, line, text);
}

export function saveComment({ drafts, threads }: Services, comment: ShownComment) {
  const text = typeof comment.body === 'string' ? comment.body : comment.body.value;
  if (text.trim()) drafts.reword(comment.id, text);
  threads.setMode(comment, vscode.CommentMode.Preview);
}

let sending = false;

/** Sends each task its comments as one message. A draft is kept until its run has accepted it. */
export async function sendComments(services: Services) {
  const { runs, drafts } = services;
  if (sending) return;
  if (!drafts.all().some(({ run }) => runs.get(run))) {
    throw new Refusal("There is no comment to send. Write one on a task's or a run's changes.");
  }
  sending = true;
  try {
    for (const [run, ofRun] of groupBy(drafts.all(), ({ run }) => run)) {
      const view = runs.get(run);
      if (!view) continue;
      const byTask = groupBy(ofRun, ({ to }) => to);
      const turns = [...byTask].map(([task, own]) => ({
        kind: 'tell' as const,
        task,
        text: turnOf(own),
      }));
      if (!(await services.steer(view, turns))) return;
      drafts.remove(ofRun.map(({ id }) => id));
      const sent = `Sent ${count(ofRun.length, 'comment')} to ${tasksLabel([...byTask.keys()])}.`;
      vscode.window.setStatusBarMessage(plain(sent), 10_000);
    }
  } finally {
    sending = false;
  }
}

/** This is the only way to delete a draft whose file is no longer in its diff. */
export async function discardComments({ drafts }: Services) {
  const ids = drafts.all().map(({ id }) => id);
  const question = `Discard ${count(ids.length, 'unsent comment')}?`;
  if (await confirm(question, 'This cannot be undone.', 'Discard')) drafts.remove(ids);
}

export async function addAndSend(services: Services, reply: vscode.CommentReply) {
  if (await addComment(services, reply)) await sendComments(services);
}
