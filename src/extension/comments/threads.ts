import * as vscode from 'vscode';
import { count, groupBy } from '../../engine/api/basics';
import { inBackground, setContext } from '../background';
import { reviewOf } from '../documents/documents';
import type { RunStore } from '../run-model/store';
import { placeOf, type Draft } from './draft';

const KEY = 'planloom.draftComments';

/** The comments that are written and not yet sent. They outlive a reload of the window. */
export class Drafts implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private drafts: Draft[];

  readonly onDidChange = this.changed.event;

  constructor(private readonly storage: vscode.Memento) {
    this.drafts = storage.get(KEY, []);
  }

  all(): Draft[] {
    return this.drafts;
  }

  add(draft: Draft) {
    this.keep([...this.drafts, draft]);
  }

  reword(id: string, text: string) {
    this.keep(this.drafts.map((draft) => (draft.id === id ? { ...draft, text } : draft)));
  }

  remove(ids: string[]) {
    this.keep(this.drafts.filter(({ id }) => !ids.includes(id)));
  }

  dispose() {
    this.changed.dispose();
  }

  private keep(drafts: Draft[]) {
    this.drafts = drafts;
    inBackground('Storing the draft comments', this.storage.update(KEY, drafts));
    this.changed.fire();
  }
}

/** A draft or a finding as VS Code shows it. A `body` that is a string is never read as Markdown. */
export interface ShownComment extends vscode.Comment {
  id: string;
  line: number;
}

/** Shows draft comments and review findings on the open diffs, and lets the user add comments. */
export class Threads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('planloom', 'Planloom');
  private readonly status = vscode.window.createStatusBarItem(
    'planloom.comments',
    vscode.StatusBarAlignment.Left,
  );
  /**
   * The threads, keyed by document and line. A thread's comments are replaced only when they
   * change, because the user may be editing one.
   */
  private threads = new Map<string, { thread: vscode.CommentThread; look: string }>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly runs: RunStore,
    private readonly drafts: Drafts,
  ) {
    this.controller.options = {
      prompt: 'Comment for the agent…',
      placeHolder: 'What should the agent change here?',
    };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        reviewOf(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    this.status.name = 'Planloom Comments';
    this.status.command = 'planloom.sendComments';
    const draw = () => this.draw();
    this.listeners = vscode.Disposable.from(
      runs.onDidChange(draw),
      drafts.onDidChange(draw),
      vscode.workspace.onDidOpenTextDocument(draw),
      vscode.workspace.onDidCloseTextDocument(draw),
      vscode.workspace.onDidChangeTextDocument(({ document }) => reviewOf(document.uri) && draw()),
    );
  }

  setMode(comment: ShownComment, mode: vscode.CommentMode) {
    comment.mode = mode;
    const { text } = this.drafts.all().find(({ id }) => id === comment.id) ?? {};
    comment.body = text ?? comment.body;
    for (const { thread } of this.threads.values()) {
      if (thread.comments.includes(comment)) thread.comments = [...thread.comments];
    }
  }

  dispose() {
    vscode.Disposable.from(this.listeners, this.controller, this.status).dispose();
  }

  private draw() {
    const before = this.threads;
    this.threads = new Map();
    for (const document of vscode.workspace.textDocuments) {
      for (const [line, comments] of groupBy(this.commentsOn(document), ({ line }) => line)) {
        const [key, look] = [`${line} ${document.uri.toString()}`, JSON.stringify(comments)];
        const old = before.get(key);
        const thread = old?.thread ?? this.createThread(document.uri, line);
        if (old?.look !== look) thread.comments = comments;
        this.threads.set(key, { thread, look });
        before.delete(key);
      }
    }
    for (const { thread } of before.values()) thread.dispose();
    this.drawStatus();
  }

  private createThread(uri: vscode.Uri, line: number) {
    const thread = this.controller.createCommentThread(uri, new vscode.Range(line, 0, line, 0), []);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    thread.label = `Line ${line + 1}`;
    return thread;
  }

  private commentsOn(document: vscode.TextDocument): ShownComment[] {
    const review = reviewOf(document.uri);
    if (!review || document.isClosed) return [];
    const mode = vscode.CommentMode.Preview;
    const task = this.runs.get(review.run)?.tasks.find(({ id }) => id === review.task);
    const findings = (task?.findings ?? [])
      .filter(({ file }) => file === review.path)
      .map(({ line, message }) => ({
        id: '',
        line: Math.min(Math.max(line ?? 1, 1), document.lineCount) - 1,
        author: { name: 'Reviewer' },
        body: message,
        mode,
      }));
    const drafts = this.drafts
      .all()
      .filter(
        ({ run, diff, path }) => run === review.run && diff === review.task && path === review.path,
      )
      .map((draft) => ({
        id: draft.id,
        line: placeOf(draft, document.getText().split(/\r?\n/)),
        author: { name: 'You' },
        label: `Draft for Task ${draft.to}`,
        body: draft.text,
        contextValue: 'draft',
        mode,
      }));
    return [...findings, ...drafts];
  }

  private drawStatus() {
    const unsent = this.drafts.all().filter(({ run }) => this.runs.get(run)).length;
    const text = unsent ? `$(comment-draft) Send ${count(unsent, 'comment')}` : '';
    if (text === this.status.text) return;
    this.status.text = text;
    this.status[unsent ? 'show' : 'hide']();
    setContext('planloom.hasDrafts', unsent > 0);
  }
}
