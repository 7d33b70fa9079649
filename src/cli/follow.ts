import type { RunHandle } from '../engine/run/view/handle';
import { EXIT } from './exit';
import { interruptible } from './interrupt';
import { showProgress } from './output/progress';
import { printRun } from './output/run';
import { tell } from './output/terminal';

/** Starts or resumes a run, shows its progress, and prints how it ended. */
export async function followRun(start: () => Promise<RunHandle>, options: { json?: boolean }) {
  const view = await interruptible(async (signal) => {
    const handle = await start();
    if (signal.aborted) handle.cancel();
    signal.addEventListener('abort', () => handle.cancel());
    tell([`Run ${handle.run} is under way.`]);
    const progress = await showProgress(() => handle.view());
    const stopListening = handle.onChange(() => progress.refresh());
    try {
      return await handle.finished;
    } finally {
      stopListening();
      progress.stop();
    }
  });
  tell(['']);
  await printRun(view, options);
  return view.status === 'succeeded' ? EXIT.done : EXIT.failed;
}
