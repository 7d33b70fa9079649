import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { applyEdits, messageOf, type Fix } from '../../engine/api/basics';
import { debug } from '../../engine/api/log';
import type { PlanContext } from '../../engine/api/plans';
import { advisorIn, type AdviceRequest } from '../../engine/api/runs';
import { inBackground } from '../background';
import { showingErrors } from '../errors';
import { contextOf, editDocument, save } from '../plans/document';
import { plain } from '../text';
import { mayExecute } from '../trust';
import { createPanel, loadPage } from '../webview/panel';
import type { Explanation, PreviewModel, PreviewRequest } from './messages';

const SCHEME = 'planloom-preview';

/** A diff editor of a plan against the text proposed for it. */
class ProposedDiff {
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

export interface Suggestion extends Explanation {
  fix: Fix | null;
}

/** Suggests an edit to a plan. `suggest` uses Planloom's own rules, and `ask` consults an agent. */
export interface Adviser {
  title: string;
  suggest(text: string, context: PlanContext): Suggestion;
  ask(request: AdviceRequest): Promise<Suggestion>;
}

const TYPING_PAUSE_MS = 300;

let current: Preview | undefined;

/** Shows the suggestion beside its diff. Resolves to whether the user applied it. */
export async function preview(plan: vscode.TextDocument, adviser: Adviser): Promise<boolean> {
  const first = adviser.suggest(plan.getText(), contextOf(plan));
  current?.panel.dispose();
  await current?.closed;
  current = new Preview(plan, adviser, first);
  return current.closed;
}

class Preview {
  readonly panel: vscode.WebviewPanel;
  readonly closed: Promise<boolean>;
  private readonly column = vscode.window.tabGroups.activeTabGroup.viewColumn;
  private readonly diff: ProposedDiff;
  private readonly show: (model: PreviewModel) => void;
  private text: string;
  private version = 0;
  private asking: AbortController | undefined;
  private applied = false;

  constructor(
    private readonly plan: vscode.TextDocument,
    private readonly adviser: Adviser,
    private suggestion: Suggestion,
  ) {
    this.text = plan.getText();
    this.diff = new ProposedDiff(plan);
    this.panel = createPanel('preview', adviser.title, vscode.ViewColumn.Beside);
    this.show = loadPage(this.panel, 'preview', (request: PreviewRequest) => {
      void showingErrors(() => this.answer(request));
    });
    let pause: NodeJS.Timeout | undefined;
    const typing = vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document !== plan || plan.getText() === this.text) return;
      clearTimeout(pause);
      pause = setTimeout(() => this.followText(), TYPING_PAUSE_MS);
    });
    this.closed = new Promise((resolve) =>
      this.panel.onDidDispose(() => {
        typing.dispose();
        clearTimeout(pause);
        this.asking?.abort();
        inBackground(
          'Closing the diff',
          this.diff.dispose().finally(() => resolve(this.applied)),
        );
      }),
    );
    this.offer(suggestion);
  }

  private offer(suggestion: Suggestion) {
    this.suggestion = suggestion;
    this.version++;
    this.draw();
    const { fix } = suggestion;
    void showingErrors(() =>
      fix ? this.diff.show(applyEdits(this.text, fix.edits), this.column) : this.diff.hide(),
    );
  }

  private draw({ asking = null, failure = null }: Partial<PreviewModel> = {}) {
    const { fix, ...explanation } = this.suggestion;
    const { title } = this.adviser;
    const [apply, agent] = [fix?.title ?? null, this.agent()];
    this.show({ ...explanation, title, apply, version: this.version, agent, asking, failure });
  }

  private agent() {
    return advisorIn(contextOf(this.plan).config);
  }

  private followText() {
    this.asking?.abort();
    this.text = this.plan.getText();
    try {
      this.offer(this.adviser.suggest(this.text, contextOf(this.plan)));
    } catch (error) {
      debug('Suggesting an edit failed', error);
      this.offer({ summary: messageOf(error), notes: [], tiers: null, fix: null });
    }
  }

  private async answer(request: PreviewRequest) {
    const { fix } = this.suggestion;
    if (request.do === 'close') this.panel.dispose();
    if (request.do === 'stop') this.asking?.abort();
    if (request.do === 'go-to-line') await this.diff.reveal(request.line, this.column);
    if (request.do === 'ask') await this.ask();
    if (request.do === 'apply' && request.version === this.version && fix) {
      this.version++;
      const wasSaved = !this.plan.isDirty;
      await editDocument(this.plan, this.text, fix.edits);
      this.applied = true;
      if (wasSaved) await save(this.plan);
      this.panel.dispose();
    }
  }

  private async ask() {
    const agent = this.agent();
    if (!agent || this.asking || !mayExecute()) return;
    const { signal } = (this.asking = new AbortController());
    this.draw({ asking: 'Starting' });
    try {
      const suggestion = await this.adviser.ask({
        text: this.text,
        context: contextOf(this.plan),
        agent,
        signal,
        onProgress: ({ activity }) => this.draw({ asking: activity ?? 'Reading the plan' }),
      });
      signal.throwIfAborted();
      this.offer(suggestion);
    } catch (error) {
      debug(`Asking ${agent} failed`, error);
      this.draw({ failure: signal.aborted ? `${agent} was stopped.` : messageOf(error) });
    } finally {
      this.asking = undefined;
    }
  }
}
