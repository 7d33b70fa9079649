import { posix } from 'node:path';
import * as vscode from 'vscode';
import { formatDuration, isError, positionsIn } from '../../engine/api/basics';
import { describeShape, tiersLeft, type Analysis, type Graph } from '../../engine/api/plans';
import { timeAtWork, type RunView } from '../../engine/api/runs';
import { isPlanDocument } from '../activation/plans';
import { showingErrors } from '../errors';
import { analyzeDocument, goToTask, reveal } from '../plans/document';
import { costOf, joined, progressOf, runLook, stateWord } from '../run-model/appearance';
import { planIdOf } from '../run-model/nodes';
import type { RunStore } from '../run-model/store';
import { plain } from '../text';
import { createPanel, loadPage } from '../webview/panel';
import { drawingOf, type GraphModel, type GraphRequest, type Source } from './drawing';

type Content = Omit<GraphModel, 'plan' | 'hasRun'>;

/** Leaves out the tasks that are done, so that the tiers drawn are those that the summary counts. */
function withoutDone(graph: Graph): Graph {
  const done = new Set(graph.tasks.flatMap((task) => (task.done ? task.id : [])));
  if (graph.mode === 'team' || done.size === graph.tasks.length) return graph;
  const tasks = graph.tasks
    .filter(({ id }) => !done.has(id))
    .map((task) => ({ ...task, needs: task.needs.filter(({ id }) => !done.has(id)) }));
  return { ...graph, tasks, tiers: tiersLeft(graph) };
}

function planContent({ plan, graph, diagnostics }: Analysis, fileName: string): Content {
  const positionOf = positionsIn(plan.text);
  return {
    title: plan.title ?? fileName,
    summary: graph.tasks.length > 0 ? describeShape(graph) : '',
    errors: diagnostics
      .filter(isError)
      .map(({ message, span }) => ({ message, line: positionOf(span.start).line })),
    drawing: drawingOf(withoutDone(graph)),
    run: null,
  };
}

function runContent(view: RunView, now: number): Content {
  const start = Date.parse(view.startedAt);
  const since = (time: string) => Date.parse(time) - start;
  const lastKnown = view.tasks
    .flatMap(({ startedAt, endedAt }) => endedAt ?? startedAt ?? [])
    .concat(view.endedAt ?? view.startedAt)
    .reduce((latest, time) => Math.max(latest, since(time)), 0);
  const elapsedMs = view.status === 'running' ? Math.max(lastKnown, now - start) : lastKnown;

  const stretch = (start: string, end: string | null) => {
    const [from, to] = [since(start), end ? since(end) : elapsedMs];
    return { from, to, label: formatDuration(to - from) };
  };
  const tasks = view.tasks.map((task) => ({
    id: task.id,
    state: task.state,
    label: stateWord(task),
    note: task.error ?? task.repairing ?? (task.state === 'running' ? task.activity : null),
    time: task.startedAt
      ? { ...stretch(task.startedAt, task.endedAt), label: timeAtWork(task) ?? '' }
      : null,
    spans: task.spans.map(({ kind, start, end }) => ({ kind, ...stretch(start, end) })),
  }));
  return {
    title: view.spec.title,
    summary: joined(
      runLook(view).word.replace(/^./, (first) => first.toUpperCase()),
      `${progressOf(view.tasks)} tasks done`,
      costOf(view),
      view.branch,
    ),
    errors: [],
    drawing: drawingOf(withoutDone(view.spec)),
    run: { tasks, elapsedMs, elapsed: formatDuration(elapsedMs) },
  };
}

const TYPING_PAUSE_MS = 150;
const CLOCK_MS = 1000;

let current: GraphView | undefined;

/** There is one graph view, which follows the plan being edited. */
export function showGraphOf(
  plan: vscode.TextDocument,
  runs: RunStore,
  restored?: vscode.WebviewPanel,
) {
  if (current) {
    restored?.dispose();
    current.follow(plan);
    current.panel.reveal(undefined);
  } else {
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = restored ?? createPanel('graph', 'Graph', beside);
    current = new GraphView(panel, plan, runs);
    panel.onDidDispose(() => (current = undefined));
  }
}

class GraphView {
  private readonly show: (model: GraphModel) => void;
  private source: Source = 'plan';
  /** The last seen run and status, so that the view can switch to a run that starts or resumes. */
  private seen = '';
  private redraw: NodeJS.Timeout | undefined;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private plan: vscode.TextDocument,
    private readonly runs: RunStore,
  ) {
    this.show = loadPage(panel, 'graph', (request: GraphRequest) => {
      void showingErrors(() => this.answer(request));
    });
    const listeners = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document !== this.plan || contentChanges.length === 0) return;
        if (this.run()?.status !== 'running') this.source = 'plan';
        this.drawIn(TYPING_PAUSE_MS);
      }),
      // The config decides the mode and can add edges.
      vscode.workspace.onDidSaveTextDocument(() => this.drawIn(TYPING_PAUSE_MS)),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor && isPlanDocument(editor.document)) this.follow(editor.document);
      }),
      runs.onDidChange(() => {
        if (this.noticeRun() || this.source === 'run') this.draw();
      }),
      { dispose: () => clearTimeout(this.redraw) },
    );
    panel.onDidDispose(() => void listeners.dispose());
    this.noticeRun();
    this.draw();
  }

  follow(plan: vscode.TextDocument) {
    if (plan === this.plan) return;
    [this.plan, this.source, this.seen] = [plan, 'plan', ''];
    this.noticeRun();
    this.draw();
  }

  private run() {
    return this.runs.latestOf(this.plan.uri);
  }

  /**
   * Returns whether the plan's latest run or its status has changed. If so, the view switches to
   * that run, unless it has succeeded.
   */
  private noticeRun() {
    const run = this.run();
    const before = this.seen;
    this.seen = run ? `${run.run} ${run.status}` : '';
    if (this.seen === before) return false;
    if (run && run.status !== 'succeeded') this.source = 'run';
    return true;
  }

  private drawIn(ms: number) {
    clearTimeout(this.redraw);
    this.redraw = setTimeout(() => this.draw(), ms);
  }

  private draw() {
    const run = this.run();
    const shownRun = this.source === 'run' ? run : undefined;
    const name = posix.basename(this.plan.uri.path);
    this.panel.title = `Graph: ${plain(name)}`;
    this.show({
      plan: this.plan.uri.toString(),
      hasRun: run !== undefined,
      ...(shownRun
        ? runContent(shownRun, Date.now())
        : planContent(analyzeDocument(this.plan), name)),
    });
    if (shownRun?.status === 'running') this.drawIn(CLOCK_MS);
  }

  private async answer(request: GraphRequest) {
    if (request.do === 'show') {
      this.source = request.source;
      return this.draw();
    }
    const plan = await vscode.workspace.openTextDocument(this.plan.uri);
    if (request.do === 'go-to-task') {
      const run = this.source === 'run' && this.run();
      return goToTask(plan, run ? planIdOf(run, request.id) : request.id, this.panel);
    }
    await reveal(plan, new vscode.Position(request.line - 1, 0), this.panel);
  }
}
