import { formatCost } from '../../engine/api/basics';
import type { RunHandle, RunView, TaskView } from '../../engine/api/runs';
import { elapsed, landedOf, stateWord, taskRemark, taskRow } from './run';
import { clip, columnsOf, indent, render, styled, table, tell, type Line } from './terminal';

type OnChange = RunHandle['onChange'];

const FRAME_MS = 200;
/** How often a running agent's activity is printed, so that a CI log is never silent for long. */
const HEARTBEAT_MS = 30_000;

/** Shows a live run. Each method returns the function that stops showing it. */
export class Progress {
  /** Time counts from now, not from the run's start: a resumed run may have begun days ago. */
  private readonly since = new Date().toISOString();

  constructor(
    private readonly view: () => RunView,
    private readonly hint: string,
  ) {}

  /** In a terminal this draws a table that is kept up to date. Elsewhere it prints each change. */
  async show(onChange: OnChange): Promise<() => void> {
    const { stderr } = process;
    if (!stderr.isTTY || process.env.TERM === 'dumb') {
      return this.showChanges(onChange, tell, ({ state }) => state === 'merged');
    }
    // log-update is slow to load, so it is imported once the first tasks have started.
    const { createLogUpdate } = await import('log-update');
    // The cursor stays visible, because hiding it installs signal handlers that would interfere
    // with Ctrl-C.
    const update = createLogUpdate(stderr, { showCursor: true });
    const draw = () =>
      update(render(frame(this.view(), this.clock(), this.hint, stderr), stderr).trimEnd());
    const timer = setInterval(draw, FRAME_MS);
    draw();
    return () => {
      clearInterval(timer);
      update.clear();
    };
  }

  /**
   * Writes a line whenever a task reaches a new stage. For the tasks that `isKnown` selects, the
   * stage that they are in at the start is not printed.
   */
  showChanges(
    onChange: OnChange,
    write: (lines: Line[]) => void,
    isKnown: (task: TaskView) => boolean = () => true,
  ): () => void {
    const shown = new Map(
      this.view()
        .tasks.filter(isKnown)
        .map((task) => [task.id, stageOf(task)]),
    );
    const shownNotes = new Set<string>();
    const report = (task: TaskView) => {
      const remark = taskRemark(task);
      const time = `[${this.clock()}] Task ${task.id} `;
      write([[time, stateWord(task), `: ${task.name}`, remark && ` (${remark})`]]);
    };
    const refresh = () => {
      const run = this.view();
      for (const task of run.tasks) {
        const isNews = task.state !== 'pending' || task.repairing || task.learnedNeeds.length > 0;
        if (isNews && shown.get(task.id) !== stageOf(task)) report(task);
        shown.set(task.id, stageOf(task));
      }
      for (const note of runNotes(run)) {
        if (!shownNotes.has(JSON.stringify(note))) write([note]);
        shownNotes.add(JSON.stringify(note));
      }
    };
    const timer = setInterval(() => {
      for (const task of this.view().tasks) if (task.state === 'running') report(task);
    }, HEARTBEAT_MS);
    const stopListening = onChange(refresh);
    refresh();
    return () => {
      stopListening();
      clearInterval(timer);
      refresh();
    };
  }

  private clock = () => elapsed(this.since, null);
}

const stageOf = ({ state, attempt, turn, reviewing, checking }: TaskView) =>
  [state, state === 'running' && [attempt, turn], reviewing, checking].join();

/** What the run as a whole is doing, beyond its tasks. */
function runNotes({ halt, status, finalReview }: RunView): Line[] {
  if (status !== 'running') return [];
  if (halt) return [[styled('yellow', 'Halting: '), halt.message]];
  if (finalReview?.until) {
    const time = new Date(finalReview.until).toLocaleTimeString();
    return [[styled('yellow', `The final review has reached a limit, and waits until ${time}.`)]];
  }
  if (finalReview?.state !== 'running') return [];
  return [[styled('cyan', `The final review is running (round ${finalReview.rounds + 1}).`)]];
}

/**
 * Builds one frame of the live table. If the window is too short for every task, waiting and active
 * tasks are kept before pending and finished ones.
 */
function frame(run: RunView, time: string, hint: string, window: NodeJS.WriteStream): Line[] {
  const rank = ({ state, waiting }: TaskView) =>
    state === 'merged' || state === 'skipped' ? 2 : state === 'pending' ? 1 : waiting ? -1 : 0;
  const room = Math.max(1, (window.rows || 24) - 5);
  const shown = new Set(run.tasks.toSorted((a, b) => rank(a) - rank(b)).slice(0, room));
  const totals = [`${landedOf(run)} landed`, time, `cost ${formatCost(run.costUSD)}`, hint];
  return [
    ...indent(table(run.tasks.filter((task) => shown.has(task)).map(taskRow))),
    ...runNotes(run),
    [styled('dim', totals.join(' · '))],
  ].map((line) => clip(line, columnsOf(window)));
}
