import * as vscode from 'vscode';
import { hasEdits } from '../../engine/run/view/edits';
import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { isPlanDocument } from '../activation/plans';
import { abilityOf, RUN_ABILITIES } from '../run-model/abilities';
import type { RunStore } from '../run-model/store';
import { tasksIn } from './plan-tasks';

const TOP = new vscode.Range(0, 0, 0, 0);

/** A lens's title and its command, or false where it does not fit the moment. */
type Offer = false | [title: string, command: string];

function runOffers(view: RunView, unsaved: boolean): Offer[] {
  const can = (ability: keyof typeof RUN_ABILITIES) => RUN_ABILITIES[ability](view);
  return [
    can('resume') && ['Resume run', 'resumeRun'],
    can('pause') && ['Pause run', 'pauseRun'],
    can('amend') && (unsaved || hasEdits(view)) && ['Apply my edits to the run', 'amendRun'],
    can('merge') && ['Review changes', 'showRunChanges'],
    can('merge') && view.mergedSha !== view.tipSha && ['Merge…', 'mergeRun'],
  ];
}

function taskOffers(task: TaskView, view: RunView): Offer[] {
  const can = abilityOf(task, view);
  const running = task.state === 'running';
  return [
    can('answer') && (task.manual ? ['Mark as done', 'acceptTask'] : ['Answer', 'answerTask']),
    can('review') && ['Review conflict', 'reviewConflict'],
    can('goOn') && ['Go on', 'goOn'],
    can('stuck') && can('retry') && ['Retry', 'retryTask'],
    running && can('tell') && ['Tell', 'tellTask'],
    running && can('stop') && ['Stop', 'stopTask'],
  ];
}

const lensesAt = (range: vscode.Range, offers: Offer[], ...args: unknown[]) =>
  offers
    .filter((offer) => offer !== false)
    .map(
      ([title, name]) =>
        new vscode.CodeLens(range, { title, command: `planloom.${name}`, arguments: args }),
    );

function lensesOf(document: vscode.TextDocument, view: RunView | undefined) {
  const underWay = view && view.status !== 'succeeded';
  const tasks = tasksIn(document, view);
  return [
    ...(view ? lensesAt(TOP, runOffers(view, document.isDirty), { run: view.run }) : []),
    ...tasks.flatMap(({ written, task, line }) => {
      if (underWay) {
        return task ? lensesAt(line, taskOffers(task, view), { run: view.run, task: task.id }) : [];
      }
      const fits = tasks.length > 1 && !written.done && task?.state !== 'merged';
      return lensesAt(line, [fits && ['Run up to here', 'runUpTo']], document.uri, written.id);
    }),
  ];
}

/** What can be done with the plan's latest run, above the plan and above each task. */
export function showLenses(runs: RunStore) {
  const changed = new vscode.EventEmitter<void>();
  let drawnFor = '';

  /** A live run changes each second, and its lenses seldom. */
  function redrawIfChanged() {
    const offers = runs
      .current()
      .map((view) => [
        view.run,
        view.status,
        runOffers(view, false),
        view.tasks.map((task) => taskOffers(task, view)),
      ]);
    const [before, now] = [drawnFor, (drawnFor = JSON.stringify(offers))];
    if (before !== now) changed.fire();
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
          return view || isPlanDocument(document) ? lensesOf(document, view) : [];
        },
      },
    ),
  );
}
