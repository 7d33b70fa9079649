import * as vscode from 'vscode';
import { needsPerson, type RunView, type TaskView } from '../../engine/api/runs';
import { inBackground, setContext } from '../background';
import { changeDetector } from '../changes';
import { showingErrors } from '../errors';
import { showNotice } from '../notice';
import { SOMEONE_WAITS } from '../remembered';
import {
  abilityOf,
  hasCard,
  hasCards,
  TASK_ABILITIES,
  tasksWithCards,
  type TaskAbility,
} from '../run-model/abilities';
import { describeFinding, joined, taskTitle, waitWords } from '../run-model/appearance';
import type { RunStore } from '../run-model/store';
import { loadPage } from '../webview/panel';
import { keyOf, type Card, type WaitingModel, type WaitingRequest } from './messages';

function actionsOf(task: TaskView, view: RunView): Card['actions'] {
  const action = (ability: TaskAbility, label: string, command: string) =>
    abilityOf(task, view)(ability)
      ? [{ label, command: `planloom.${command}`, primary: task.manual && ability === 'accept' }]
      : [];
  const look = task.manual
    ? action('goTo', 'Show in Plan', 'goToTask')
    : action('changes', 'Show Changes', 'showTaskChanges');
  const accept = action('accept', task.manual ? 'Mark as Done' : 'Accept', 'acceptTask');
  const skip = action('skip', 'Skip', 'skipTask');
  const goOn = action('goOn', 'Continue', 'goOn');
  return task.manual ? [...accept, ...look, ...skip] : [...goOn, ...look, ...accept, ...skip];
}

/**
 * Returns the task's message without the parts that the card shows elsewhere: a manual task's name,
 * and a review's findings.
 */
function messageOf({ waiting, name, findings }: TaskView) {
  const message = waiting?.message ?? '';
  if (message === name) return '';
  return waiting?.reason === 'review' && findings.length > 0
    ? message.split('\n', 1).join()
    : message;
}

/** Returns a manual task's text without its heading, checkboxes, `agent` and `depends_on` lines. */
const stepsOf = ({ instructions }: TaskView) =>
  (instructions ?? '')
    .replace(/^.*\r?\n?/, '')
    .replace(/^\W*(?:agent|depends_on)\W*:.*$/gim, '')
    .replace(/^(\s*(?:[-*+]|\d+[.)]) )\[ \] /gm, '$1')
    .trim();

function cardsOf(views: RunView[]): Omit<Card, 'sending'>[] {
  const asking = views.filter(hasCards);
  return asking.flatMap((view) =>
    tasksWithCards(view).flatMap((task) => {
      const { id, waiting, findings, concerns } = task;
      if (!waiting) return [];
      const reply = waiting.reason === 'question' ? 'Your answer' : 'What the agent should do';
      return {
        run: view.run,
        task: id,
        title: taskTitle(task),
        why: joined(waitWords(waiting), asking.length > 1 && view.spec.title),
        message: messageOf(task),
        steps: stepsOf(task),
        remarks: [...findings.map(describeFinding), ...concerns.map((each) => `Concern: ${each}`)],
        reply: TASK_ABILITIES.tell(task) ? reply : null,
        actions: actionsOf(task, view),
      };
    }),
  );
}

function noticeOf(run: string, task: TaskView) {
  const [title, node] = [taskTitle(task), { run, task: task.id }];
  if (!task.waiting)
    return showNotice(`${title} has failed.`, 'Show Log', 'planloom.showLog', node);
  const label = task.waiting.reason === 'question' ? 'Answer' : 'Show';
  return showNotice(`${title} ${waitWords(task.waiting)}.`, label, 'planloom.answerTask', node);
}

/**
 * Shows a notification for each task that starts to wait for the user, until they open the "Needs
 * You" view from it or the wait ends.
 */
class WaitNotices {
  private readonly since = new Date().toISOString();
  /** The notification for each wait. There is none if the run ended before this window opened. */
  private notices = new Map<string, vscode.Disposable | undefined>();

  follow(runs: RunStore) {
    const before = this.notices;
    this.notices = new Map();
    for (const view of runs.current()) {
      const { run, tasks, endedAt } = view;
      // A failure that halts the run is announced with the halt.
      const hasFailed = (task: TaskView) => task.state === 'failed' && needsPerson(view, task);
      for (const task of tasks.filter((each) => hasCard(each, view) || hasFailed(each))) {
        const key = JSON.stringify([run, task.id, task.attempt, task.turn]);
        this.notices.set(key, before.get(key));
        if (before.delete(key) || (endedAt && endedAt < this.since)) continue;
        this.notices.set(key, noticeOf(run, task));
      }
    }
    for (const notice of before.values()) notice?.dispose();
  }

  /** Dismisses the current notifications. Later waits are still announced. */
  clear() {
    for (const notice of this.notices.values()) notice?.dispose();
  }
}

const DRAFTS = 'planloom.draftAnswers';
const HAS_WAITING = 'planloom.hasWaiting';

/** Sends a reply to a task, and resolves to false if it was not sent. */
type Tell = (view: RunView, task: string, text: string) => Promise<boolean>;

/** The "Needs You" view, above the runs. It is there only while a task waits for a person. */
export class WaitingView implements vscode.Disposable {
  private show: ((model: WaitingModel) => void) | undefined;
  private isNew = changeDetector();
  private focus: WaitingModel['focus'] = null;
  private readonly sending = new Set<string>();
  private readonly drafts: Record<string, string>;
  private readonly notices = new WaitNotices();
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly runs: RunStore,
    private readonly storage: vscode.Memento,
    private readonly tell: Tell,
  ) {
    this.drafts = { ...storage.get(DRAFTS, {}) };
    this.listener = runs.onDidChange(() => {
      this.notices.follow(runs);
      this.draw();
    });
  }

  /** VS Code calls this each time that the view reappears, with a new webview. */
  resolve(view: vscode.WebviewView) {
    this.show = loadPage(view, 'waiting', (request: WaitingRequest) => {
      void showingErrors(() => this.answer(request));
    });
    this.isNew = changeDetector();
    this.draw();
  }

  async reveal({ view, task }: { view: RunView; task: { id: string } }) {
    this.notices.follow(this.runs);
    this.notices.clear();
    const count = (this.focus?.count ?? 0) + 1;
    this.focus = { key: keyOf({ run: view.run, task: task.id }), count };
    this.draw();
    if (!this.focus) return;
    // The context key is set first, because the view cannot be focused until the key makes it
    // visible.
    await vscode.commands.executeCommand('setContext', HAS_WAITING, true);
    await vscode.commands.executeCommand('planloom.waiting.focus');
  }

  dispose() {
    this.listener.dispose();
  }

  private draw() {
    const cards = cardsOf(this.runs.current()).map((card) => ({
      ...card,
      sending: this.sending.has(keyOf(card)),
    }));
    // The focus request is cleared, so that the view does not steal the focus when it next appears.
    if (!cards.length) this.focus = null;
    if (!this.isNew([cards, this.focus])) return;
    setContext(HAS_WAITING, cards.length > 0);
    inBackground('Storing that a task waits', this.storage.update(SOMEONE_WAITS, cards.length > 0));
    this.show?.({ cards, drafts: this.drafts, focus: this.focus });
  }

  private keepDraft(key: string, text: string) {
    if (text) this.drafts[key] = text;
    else delete this.drafts[key];
    inBackground('Storing a draft answer', this.storage.update(DRAFTS, this.drafts));
  }

  private async answer(request: WaitingRequest) {
    const { run, task } = request;
    if (request.do === 'act') return vscode.commands.executeCommand(request.command, { run, task });
    const [key, view] = [keyOf(request), this.runs.get(run)];
    if (this.sending.has(key)) return;
    this.keepDraft(key, request.text);
    if (request.do === 'type' || !view) return;
    this.sending.add(key);
    this.draw();
    try {
      if (await this.tell(view, task, request.text)) this.keepDraft(key, '');
    } finally {
      this.sending.delete(key);
      this.draw();
    }
  }
}
