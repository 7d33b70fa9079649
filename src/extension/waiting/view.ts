import * as vscode from 'vscode';
import type { RunView } from '../../engine/run/view/run-view';
import { inBackground, setContext } from '../background';
import { showingErrors } from '../errors';
import { SOMEONE_WAITS } from '../remembered';
import type { RunStore } from '../run-model/store';
import { loadPage } from '../webview/panel';
import { cardsOf } from './cards';
import { keyOf, type WaitingModel, type WaitingRequest } from './messages';
import { WaitNotices } from './notices';

const DRAFTS = 'planloom.draftAnswers';
const HAS_WAITING = 'planloom.hasWaiting';

/** False if the text was not sent. */
type Tell = (view: RunView, task: string, text: string) => Promise<boolean>;

/** The "Needs You" view, above the runs. It is there only while a task waits for a person. */
export class WaitingView implements vscode.Disposable {
  private show: ((model: WaitingModel) => void) | undefined;
  private shown = '';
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

  /** VS Code makes the view anew each time that it comes back. */
  resolve(view: vscode.WebviewView) {
    this.show = loadPage(view, 'waiting', (request: WaitingRequest) => {
      void showingErrors(() => this.answer(request));
    });
    this.shown = '';
    this.draw();
  }

  async reveal({ view, task }: { view: RunView; task: { id: string } }) {
    this.notices.follow(this.runs);
    this.notices.clear();
    const count = (this.focus?.count ?? 0) + 1;
    this.focus = { key: keyOf({ run: view.run, task: task.id }), count };
    this.draw();
    if (!this.focus) return;
    // In a window that has only now read the runs, the view is not there to focus before this.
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
    // A view that comes back for another task must not take the keyboard unasked.
    if (!cards.length) this.focus = null;
    const look = JSON.stringify([cards, this.focus]);
    if (look === this.shown) return;
    this.shown = look;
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
