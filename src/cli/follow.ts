// Shows a live run in the terminal, whether this process drives it or only watches it.
import { Refusal } from '../engine/api/basics';
import { logFailure } from '../engine/api/log';
import {
  followRun,
  needsPerson,
  runJson,
  showRun,
  steer,
  viewOfFolder,
  viewsOf,
  type Command,
  type RunHandle,
  type RunView,
  type Start,
  type TaskView,
} from '../engine/api/runs';
import { approveChanges, canAsk } from './approval';
import { EXIT, interruptible } from './command';
import { Progress } from './output/progress';
import { printRun } from './output/run';
import { print, printJson, ringBell, tell } from './output/terminal';
import { Question } from './question';

export interface FollowOptions {
  detach?: boolean;
  json?: boolean;
}

/** A run that is being shown. `finished` resolves when there is nothing more to show. */
type Source = Pick<RunHandle, 'view' | 'onChange' | 'finished'>;

export const exitCodeOf = ({ status, halt }: RunView) =>
  status === 'succeeded' || halt?.reason === 'paused' ? EXIT.done : EXIT.failed;

/** Starts what was approved: in the background with `--detach`, and otherwise in this terminal. */
export async function startAndShow(start: Start, options: FollowOptions) {
  if (!options.detach) return showLiveRun(start, options);
  await printRun(await start.detached(), options);
  return EXIT.done;
}

/** Drives a run in this process, shows its progress, asks its questions, and prints how it ended. */
async function showLiveRun(start: () => Promise<RunHandle>, options: FollowOptions) {
  let driven: Promise<RunHandle | null> = Promise.resolve(null);
  const hangUp = () => {
    // SIGKILL is used because a normal exit would try to restore the closed terminal, and would
    // wait for running git commands.
    const exit = () => process.kill(process.pid, 'SIGKILL');
    void driven
      .then((handle) => handle?.handOver())
      .catch(logFailure('Handing the run over'))
      .finally(exit);
  };
  process.on('SIGHUP', hangUp);
  const view = await interruptible(async (signal) => {
    const sourceOf = (handle: RunHandle) => ({
      ...handle,
      finished: followRun(handle, { signal }),
    });
    const first = await (driven = start());
    tell([`Run ${first.run} is under way.`]);
    return attend(sourceOf(first), signal, 'Ctrl-C cancels', async ({ run, spec }, command) => {
      // If this answer resumes the run, a later SIGHUP must hand over the resumed run.
      const before = driven;
      const resuming = steer(spec.checkout, run, [command], { approve: approveChanges });
      driven = Promise.allSettled([resuming]).then(
        ([result]) => (result.status === 'fulfilled' && result.value) || before,
      );
      const resumed = await resuming;
      return resumed && sourceOf(resumed);
    });
  }).finally(() => process.off('SIGHUP', hangUp));
  return showEnd(view, options);
}

/**
 * Follows a run that another process drives. If an answer resumes the run, a background process
 * drives it.
 */
export async function watchRun({ folder }: RunView, options: FollowOptions) {
  const view = await interruptible(async (signal) => {
    for (;;) {
      await attend(
        watching(folder, signal),
        signal,
        'Ctrl-C leaves it running',
        async ({ run, spec }, command) => {
          await steer(spec.checkout, run, [command], { approve: approveChanges, detach: true });
          return watching(folder, signal);
        },
      );
      // An answer from elsewhere may have resumed the run while its question was open here.
      const now = viewOfFolder(folder);
      if (signal.aborted || now.status !== 'running') return now;
    }
  });
  const code = await showEnd(view, options);
  return view.status === 'running' ? EXIT.done : code;
}

function watching(folder: string, signal: AbortSignal): Source {
  const listeners = new Set<() => void>();
  let latest = viewOfFolder(folder);
  const follow = async () => {
    for await (latest of viewsOf(folder, signal)) for (const listener of listeners) listener();
    return latest;
  };
  return {
    view: () => latest,
    finished: follow(),
    onChange: (listener) => (listeners.add(listener), () => void listeners.delete(listener)),
  };
}

async function showEnd(view: RunView, options: FollowOptions) {
  tell(['']);
  if (view.status !== 'running') ringBell();
  await printRun(view, options);
  return exitCodeOf(view);
}

/** Identifies one wait of a task, so that a later wait of the same task is asked about again. */
const keyOf = ({ id, spans }: TaskView) => `${id} ${spans.length}`;

const POLL_MS = 500;

/**
 * Shows a run until it ends, and asks each of its questions once. `send` delivers an answer, and
 * returns what to follow from then on, if that has changed.
 */
async function attend(
  first: Source,
  signal: AbortSignal,
  hint: string,
  send: (view: RunView, command: Command) => Promise<Source | null>,
): Promise<RunView> {
  let source = first;
  const progress = new Progress(() => source.view(), hint);
  const [asked, rung] = [new Set<string>(), new Set<string>()];

  const nextQuestion = (view: RunView) => {
    const waiting = view.tasks.filter((task) => needsPerson(view, task));
    if (waiting.some((task) => !rung.has(keyOf(task)))) ringBell();
    for (const task of waiting) rung.add(keyOf(task));
    if (!canAsk() || signal.aborted || (view.halt && view.halt.reason !== 'waiting')) return;
    return waiting.find(
      (task) => task.waiting && task.waiting.reason !== 'limit' && !asked.has(keyOf(task)),
    );
  };

  const untilEndOrQuestion = async () => {
    const stopShowing = await progress.show(source.onChange);
    let stopListening = () => {};
    return new Promise<TaskView | undefined>((resolve, reject) => {
      const look = () => {
        const task = process.stderr.isTTY && nextQuestion(source.view());
        if (task) resolve(task);
      };
      stopListening = source.onChange(look);
      look();
      source.finished.then((view) => resolve(nextQuestion(view)), reject);
    }).finally(() => {
      stopListening();
      stopShowing();
    });
  };

  const ask = async (task: TaskView) => {
    const answeredElsewhere = new AbortController();
    const question = new Question(task, AbortSignal.any([signal, answeredElsewhere.signal]));
    const stopShowing = progress.showChanges(source.onChange, (lines) =>
      question.printAbove(lines),
    );
    // The run is read from disk, since another process may have resumed it after it halted here.
    const poll = setInterval(() => {
      const { tasks } = viewOfFolder(source.view().folder);
      if (!tasks.some((now) => now.waiting && keyOf(now) === keyOf(task)))
        answeredElsewhere.abort();
    }, POLL_MS);
    return question.answer().finally(() => {
      clearInterval(poll);
      stopShowing();
    });
  };

  for (let task; (task = await untilEndOrQuestion());) {
    asked.add(keyOf(task));
    const command = await ask(task);
    try {
      if (command) source = (await send(source.view(), command)) ?? source;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      tell([error.message]);
    }
  }
  return source.finished;
}

export interface SteerOptions extends FollowOptions {
  run?: string;
  yes?: boolean;
}

/**
 * Sends a command to a run, and resumes the run if it has stopped. `done` is the confirmation
 * message to print.
 */
export async function send(command: Command, done: string, options: SteerOptions) {
  const handle = await steer(process.cwd(), options.run, [command], {
    approve: (changed) => approveChanges(changed, options.yes),
    detach: options.detach,
  });
  return followIfResumed(handle, done, options);
}

export async function followIfResumed(
  handle: RunHandle | null,
  done: string,
  options: SteerOptions,
) {
  if (handle) return showLiveRun(() => Promise.resolve(handle), options);
  if (options.json) printJson(runJson(await showRun({ run: options.run })));
  else print([done]);
  if (options.detach && !options.json) await printRun(await showRun({ run: options.run }), options);
  return EXIT.done;
}
