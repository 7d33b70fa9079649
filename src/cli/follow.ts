import { Refusal } from '../engine/api/basics';
import {
  describeWait,
  followRun,
  showRun,
  steer,
  viewOfFolder,
  type Command,
  type RunHandle,
  type RunView,
  type TaskCommand,
  type TaskView,
} from '../engine/api/runs';
import { approveChanges, askLine, canAsk } from './approval';
import { EXIT, interruptible } from './command';
import { showProgress } from './output/progress';
import { printRun, runJson } from './output/run';
import { print, printJson, shortPath, styled, tell } from './output/terminal';

/** Starts or resumes a run, shows its progress, asks its questions, and prints how it ended. */
export async function showLiveRun(start: () => Promise<RunHandle>, options: { json?: boolean }) {
  const view = await interruptible(async (signal) => {
    let handle = await start();
    let ended = followRun(handle, { signal });
    tell([`Run ${handle.run} is under way.`]);
    const questions = new Questions();
    for (let task; (task = await untilEndOrQuestion(handle, questions));) {
      const resumed = await answer(handle, questions, task, signal);
      if (resumed) [handle, ended] = [resumed, followRun(resumed, { signal })];
    }
    return ended;
  });
  tell(['']);
  await printRun(view, options);
  return exitCodeOf(view);
}

const exitCodeOf = ({ status, halt }: RunView) =>
  status === 'succeeded' || halt?.reason === 'paused' ? EXIT.done : EXIT.failed;

async function untilEndOrQuestion(handle: RunHandle, questions: Questions) {
  const progress = await showProgress(() => handle.view());
  let stopListening = () => {};
  try {
    return await new Promise<TaskView | undefined>((resolve) => {
      const look = () => {
        progress.refresh();
        const task = canAsk() && questions.next(handle.view());
        if (task) resolve(task);
      };
      stopListening = handle.onChange(look);
      look();
      void handle.finished.then((view) => resolve(questions.next(view)));
    });
  } finally {
    stopListening();
    progress.stop();
  }
}

const POLL_MS = 500;

/** Returns a new handle if the run had halted meanwhile, and the answer has resumed it. */
async function answer(
  handle: RunHandle,
  questions: Questions,
  task: TaskView,
  signal: AbortSignal,
) {
  const { run, folder, spec } = handle.view();
  const answeredElsewhere = new AbortController();
  const poll = setInterval(() => {
    if (!questions.isOpen(task, viewOfFolder(folder))) answeredElsewhere.abort();
  }, POLL_MS);
  const command = await questions
    .ask(task, AbortSignal.any([signal, answeredElsewhere.signal]))
    .finally(() => clearInterval(poll));
  try {
    return command && (await steer(spec.checkout, run, [command], { approve: approveChanges }));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tell([error.message]);
    return null;
  }
}

const keyOf = ({ id, spans }: TaskView) => `${id} ${spans.length}`;

/** Puts each waiting task to the user at the terminal, once. */
class Questions {
  private readonly asked = new Set<string>();

  next({ tasks, halt }: RunView): TaskView | undefined {
    if (!canAsk() || (halt && halt.reason !== 'waiting')) return undefined;
    const isForUser = ({ waiting }: TaskView) =>
      waiting && waiting.reason !== 'limit' && !waiting.until;
    return tasks.find((task) => isForUser(task) && !this.asked.has(keyOf(task)));
  }

  /** Whether the task still waits as it did when it was asked about. */
  isOpen = (task: TaskView, { tasks }: RunView) =>
    tasks.some((now) => now.waiting && keyOf(now) === keyOf(task));

  /** Null leaves the task waiting. */
  async ask(task: TaskView, signal: AbortSignal): Promise<TaskCommand | null> {
    const { id, manual, worktree } = task;
    this.asked.add(keyOf(task));
    tell([
      '',
      [styled('yellow', describeWait(task))],
      ...(worktree ? [[styled('dim', `Its work is in ${shortPath(worktree)}`)]] : []),
    ]);
    const how = manual
      ? 'Type /accept when it is done, or /skip'
      : 'Answer, or type /accept, /retry or /skip';
    for (;;) {
      const text = await askLine(`${how}. Enter leaves it for later.\n> `, signal);
      if (!text) return null;
      const kind = task.commands.find((name) => `/${name}` === text);
      if (kind && kind !== 'tell') return { kind, task: id };
      if (!manual && !/^\/\w+$/.test(text)) return { kind: 'tell', task: id, text };
    }
  }
}

export interface SteerOptions {
  run?: string;
  yes?: boolean;
  json?: boolean;
}

/** `done` says what a live run has made of the command. */
export async function send(command: Command, done: string, options: SteerOptions) {
  const handle = await steer(process.cwd(), options.run, [command], {
    approve: (changed) => approveChanges(changed, options.yes),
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
  return EXIT.done;
}
