import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import { parsePlan, type Plan } from '../../engine/api/plans';
import { hasEdits, type RunView, type TaskStatus, type TaskView } from '../../engine/api/runs';
import { isPlanDocument, mayHoldPlan } from '../activation/plans';
import { changeDetector } from '../changes';
import { clickable } from '../clickable';
import { abilityOf, isAtLimit, RUN_ABILITIES } from '../run-model/abilities';
import { TASK_LOOKS, taskSummary } from '../run-model/appearance';
import type { Bases } from '../run-model/bases';
import { planIdOf } from '../run-model/nodes';
import type { RunStore } from '../run-model/store';
import { plain } from '../text';

const parsed = new WeakMap<vscode.TextDocument, { version: number; plan: Plan }>();

/** The tasks as the document has them now, each with its heading's line and its state in the run. */
function tasksIn(document: vscode.TextDocument, view: RunView | undefined) {
  let known = parsed.get(document);
  if (known?.version !== document.version) {
    known = { version: document.version, plan: parsePlan(document.getText()) };
    parsed.set(document, known);
  }
  const byId = new Map(view?.tasks.map((task) => [planIdOf(view, task.id), task]));
  return known.plan.tasks.map((written) => {
    const task = byId.get(written.id);
    return {
      written,
      line: document.lineAt(document.positionAt(written.heading.start)).range,
      // The name must match too, because after renumbering the id may belong to another task.
      task: task?.name === written.name ? task : undefined,
    };
  });
}

/** Characters stand in for the states' icons, since decorations cannot hold codicons. */
const MARKS: Record<TaskStatus, string> = {
  pending: '○',
  running: '●',
  completed: '◐',
  merged: '✓',
  failed: '✗',
  conflict: '!',
  interrupted: '!',
  waiting: '?',
  skipped: '–',
};

function statesIn(document: vscode.TextDocument, view: RunView): vscode.DecorationOptions[] {
  return tasksIn(document, view).flatMap(({ task, line: { end } }) => {
    if (!task) return [];
    const contentText = `${MARKS[task.state]} ${plain(taskSummary(task, view))}`;
    const color = new vscode.ThemeColor(TASK_LOOKS[task.state].color);
    return { range: new vscode.Range(end, end), renderOptions: { after: { contentText, color } } };
  });
}

/** Shows each task's state in its plan's latest run, beside its heading. */
export function showStatesBesideHeadings(runs: RunStore) {
  const type = vscode.window.createTextEditorDecorationType({
    after: { margin: '0 0 0 2ch', fontWeight: 'normal' },
  });
  const detectors = new WeakMap<vscode.TextEditor, ReturnType<typeof changeDetector>>();
  let pause: NodeJS.Timeout | undefined;

  function draw() {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const view = mayHoldPlan(document) && runs.latestOf(document.uri);
      const states = view ? statesIn(document, view) : [];
      const isNew = detectors.get(editor) ?? changeDetector();
      detectors.set(editor, isNew);
      // An edit can move or stretch a decoration, so the same states are set again after one.
      if (isNew([states, states.length > 0 && document.version]))
        editor.setDecorations(type, states);
    }
  }

  return vscode.Disposable.from(
    type,
    runs.onDidChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!mayHoldPlan(document)) return;
      clearTimeout(pause);
      pause = setTimeout(draw, 200);
    }),
    { dispose: () => clearTimeout(pause) },
  );
}

const TOP = new vscode.Range(0, 0, 0, 0);

/** A code lens's title and command, or false if it does not apply now. */
type Offer = false | [title: string, command: string];

function runOffers(view: RunView, bases: Bases, unsaved: boolean): Offer[] {
  const can = (ability: keyof typeof RUN_ABILITIES) => RUN_ABILITIES[ability](view);
  return [
    can('resume') && ['Resume run', 'resumeRun'],
    can('pause') && ['Pause run', 'pauseRun'],
    can('amend') && (unsaved || hasEdits(view)) && ['Apply my edits to the run', 'amendRun'],
    can('proposed') && [
      `Add ${count(view.proposedTasks.length, 'proposed task')}…`,
      'addProposedTasks',
    ],
    can('merge') && ['Review changes', 'showRunChanges'],
    can('merge') && !bases.isMerged(view) && ['Merge…', 'mergeRun'],
  ];
}

function taskOffers(task: TaskView, view: RunView): Offer[] {
  const can = abilityOf(task, view);
  const running = task.state === 'running';
  return [
    can('answer') &&
      !isAtLimit(task, view) &&
      (task.manual ? ['Mark as done', 'acceptTask'] : ['Answer', 'answerTask']),
    can('review') && ['Review conflict', 'reviewConflict'],
    can('goOn') && ['Continue', 'goOn'],
    can('stuck') && can('retry') && ['Retry', 'retryTask'],
    can('landWith') && ['Land with a later task…', 'landWith'],
    running && can('tell') && ['Tell', 'tellTask'],
    running && can('stop') && ['Stop', 'stopTask'],
  ];
}

const lensesAt = (range: vscode.Range, offers: Offer[], ...args: unknown[]) =>
  offers
    .filter((offer) => offer !== false)
    .map(
      ([title, name]) =>
        new vscode.CodeLens(
          range,
          clickable({ title, command: `planloom.${name}`, arguments: args }),
        ),
    );

function lensesOf(document: vscode.TextDocument, view: RunView | undefined, bases: Bases) {
  const underWay = view && view.status !== 'succeeded';
  const tasks = tasksIn(document, view);
  return [
    ...(view ? lensesAt(TOP, runOffers(view, bases, document.isDirty), { run: view.run }) : []),
    ...tasks.flatMap(({ written, task, line }) => {
      if (underWay) {
        return task ? lensesAt(line, taskOffers(task, view), { run: view.run, task: task.id }) : [];
      }
      const fits = tasks.length > 1 && !written.done && task?.state !== 'merged';
      return lensesAt(line, [fits && ['Run up to here', 'runUpTo']], document.uri, written.id);
    }),
  ];
}

/** Shows code lenses for the plan's latest run, above the plan and above each task. */
export function showLenses(runs: RunStore, bases: Bases) {
  const changed = new vscode.EventEmitter<void>();
  const isNew = changeDetector();

  /** Redraws only when the lenses change, which is far less often than a live run does. */
  function redrawIfChanged() {
    const offers = runs
      .current()
      .map((view) => [
        view.run,
        view.status,
        runOffers(view, bases, false),
        view.tasks.map((task) => taskOffers(task, view)),
      ]);
    if (isNew(offers)) changed.fire();
  }

  return vscode.Disposable.from(
    changed,
    runs.onDidChange(redrawIfChanged),
    vscode.workspace.onDidSaveTextDocument(() => changed.fire()),
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file', language: 'markdown' },
      {
        onDidChangeCodeLenses: changed.event,
        provideCodeLenses(document) {
          const view = runs.latestOf(document.uri);
          return view || isPlanDocument(document) ? lensesOf(document, view, bases) : [];
        },
      },
    ),
  );
}
