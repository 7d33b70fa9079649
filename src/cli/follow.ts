import { Refusal } from '../engine/base/refusal';
import { steer } from '../engine/run/operations/steer';
import type { RunHandle } from '../engine/run/view/handle';
import type { RunView, TaskView } from '../engine/run/view/run-view';
import { viewOfFolder } from '../engine/run/view/runs';
import { approveChanges, canAsk } from './approval';
import { EXIT } from './exit';
import { interruptible } from './interrupt';
import { showProgress } from './output/progress';
import { printRun } from './output/run';
import { tell } from './output/terminal';
import { Questions } from './questions';

/** Starts or resumes a run, shows its progress, asks its questions, and prints how it ended. */
export async function followRun(start: () => Promise<RunHandle>, options: { json?: boolean }) {
  const view = await interruptible(async (signal) => {
    let handle = await start();
    if (signal.aborted) handle.cancel();
    signal.addEventListener('abort', () => handle.cancel());
    tell([`Run ${handle.run} is under way.`]);
    const questions = new Questions();
    for (let task; (task = await untilEndOrQuestion(handle, questions));) {
      handle = (await answer(handle, questions, task, signal)) ?? handle;
      if (signal.aborted) handle.cancel();
    }
    return handle.finished;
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

/** Gives a new handle if the run had halted meanwhile, and the answer has resumed it. */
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
