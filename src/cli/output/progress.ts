import { formatCost } from '../../engine/api/basics';
import type { RunView, TaskView } from '../../engine/api/runs';
import { elapsed, landedOf, stateWord, taskRemark, taskRow } from './run';
import { clip, columnsOf, indent, render, styled, table, tell, type Line } from './terminal';

export interface Progress {
  /** Call when the run has changed. */
  refresh(): void;
  stop(): void;
}

type Clock = () => string;

const FRAME_MS = 200;
/** How often a running agent's activity is written to a pipe, so that a CI log is never long silent. */
const HEARTBEAT_MS = 30_000;

/** Times the progress from now, not from the run's start: a resumed run may have begun days ago. */
export async function showProgress(view: () => RunView): Promise<Progress> {
  const since = new Date().toISOString();
  const show = process.stderr.isTTY && process.env.TERM !== 'dumb' ? liveTable : changeLog;
  return show(view, () => elapsed(since, null));
}

const haltLines = ({ halt, status }: RunView): Line[] =>
  halt && status === 'running' ? [[styled('yellow', 'Halting: '), halt.message]] : [];

async function liveTable(view: () => RunView, clock: Clock): Promise<Progress> {
  // log-update is slow to load, so it is imported once the first tasks have started.
  const { createLogUpdate } = await import('log-update');
  // The cursor stays visible: hiding it takes signal handlers, which would get in Ctrl-C's way.
  const update = createLogUpdate(process.stderr, { showCursor: true });
  const draw = () =>
    update(render(frame(view(), clock(), process.stderr), process.stderr).trimEnd());
  const timer = setInterval(draw, FRAME_MS);
  draw();
  return {
    refresh() {},
    stop() {
      clearInterval(timer);
      update.clear();
    },
  };
}

/** Fits the window: where the tasks do not all fit, those that are under way come first. */
function frame(run: RunView, time: string, window: NodeJS.WriteStream): Line[] {
  const rank = ({ state, waiting }: TaskView) =>
    state === 'merged' || state === 'skipped' ? 2 : state === 'pending' ? 1 : waiting ? -1 : 0;
  const room = Math.max(1, (window.rows || 24) - 4);
  const shown = new Set(run.tasks.toSorted((a, b) => rank(a) - rank(b)).slice(0, room));
  const totals = [
    `${landedOf(run)} landed`,
    time,
    `cost ${formatCost(run.costUSD)}`,
    'Ctrl-C cancels',
  ];
  return [
    ...indent(table(run.tasks.filter((task) => shown.has(task)).map(taskRow))),
    ...haltLines(run),
    [styled('dim', totals.join(' · '))],
  ].map((line) => clip(line, columnsOf(window)));
}

function changeLog(view: () => RunView, clock: Clock): Progress {
  const stageOf = (task: TaskView) =>
    `${task.state} ${task.state === 'running' && `${task.attempt} ${task.turn}`}`;
  const told = new Map(
    view().tasks.flatMap((t) => (t.state === 'merged' ? [[t.id, stageOf(t)]] : [])),
  );
  let haltTold = false;
  const report = (task: TaskView) => {
    const remark = taskRemark(task);
    const time = `[${clock()}] Task ${task.id} `;
    tell([[time, stateWord(task), `: ${task.name}`, remark && ` (${remark})`]]);
  };
  const refresh = () => {
    const run = view();
    for (const task of run.tasks) {
      if (task.state !== 'pending' && told.get(task.id) !== stageOf(task)) report(task);
      told.set(task.id, stageOf(task));
    }
    if (!haltTold) tell(haltLines(run));
    haltTold = run.halt !== null;
  };
  const timer = setInterval(() => {
    for (const task of view().tasks) if (task.state === 'running') report(task);
  }, HEARTBEAT_MS);
  refresh();
  return {
    refresh,
    stop() {
      clearInterval(timer);
      refresh();
    },
  };
}
