import { isError } from '../../engine/base/diagnostic';
import { positionsIn } from '../../engine/base/text';
import { formatDuration } from '../../engine/base/words';
import type { Analysis } from '../../engine/plan/graph/graph';
import { describeShape } from '../../engine/plan/graph/shape';
import type { RunView } from '../../engine/run/view/run-view';
import { timeAtWork } from '../../engine/run/view/time-spent';
import { progressOf, runLook } from '../run-model/appearance';
import { costOf, joined, stateWord } from '../run-model/summary';
import { drawingOf } from './drawing';
import type { GraphModel } from './messages';

type Content = Omit<GraphModel, 'plan' | 'hasRun'>;

export function planContent({ plan, graph, diagnostics }: Analysis, fileName: string): Content {
  const positionOf = positionsIn(plan.text);
  return {
    title: plan.title ?? fileName,
    summary: graph.tasks.length > 0 ? describeShape(graph) : '',
    errors: diagnostics
      .filter(isError)
      .map(({ message, span }) => ({ message, line: positionOf(span.start).line })),
    drawing: drawingOf(graph),
    run: null,
  };
}

export function runContent(view: RunView, now: number): Content {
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
    note: task.error ?? (task.state === 'running' ? task.activity : null),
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
    drawing: drawingOf(view.spec),
    run: { tasks, elapsedMs, elapsed: formatDuration(elapsedMs) },
  };
}
