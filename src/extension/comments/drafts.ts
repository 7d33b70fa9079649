import * as vscode from 'vscode';
import { inBackground } from '../background';
import type { Draft } from './draft';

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
