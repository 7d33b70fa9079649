import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { plain } from '../text';

const SCHEME = 'planloom-preview';

/** A diff editor of a plan against the text proposed for it. */
export class ProposedDiff {
  private readonly uri: vscode.Uri;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly provider: vscode.Disposable;
  private text = '';

  constructor(private readonly plan: vscode.TextDocument) {
    const { path } = plan.uri;
    this.uri = vscode.Uri.from({ scheme: SCHEME, path, query: randomUUID() });
    this.provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: () => this.text,
    });
  }

  async show(text: string, viewColumn: vscode.ViewColumn) {
    this.text = text;
    this.changed.fire(this.uri);
    if (this.tabs().length === 0) await this.open({ viewColumn, preserveFocus: true });
  }

  /** Brings a line of the proposed text into view. */
  async reveal(line: number, viewColumn: vscode.ViewColumn) {
    await this.open({
      viewColumn: this.tabs()[0]?.group.viewColumn ?? viewColumn,
      selection: new vscode.Range(line, 0, line, 0),
      preserveFocus: true,
    });
  }

  async hide() {
    await vscode.window.tabGroups.close(this.tabs(), true);
  }

  async dispose() {
    this.provider.dispose();
    this.changed.dispose();
    await this.hide();
  }

  private open(options: vscode.TextDocumentShowOptions) {
    const title = `${plain(posix.basename(this.uri.path))} ↔ proposed`;
    const kept = { ...options, preview: false };
    return vscode.commands.executeCommand('vscode.diff', this.plan.uri, this.uri, title, kept);
  }

  private tabs() {
    return vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter(
        ({ input }) =>
          input instanceof vscode.TabInputTextDiff && input.modified.query === this.uri.query,
      );
  }
}
