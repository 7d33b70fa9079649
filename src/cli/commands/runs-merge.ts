import { mergeRun } from '../../engine/run/operations/merge';
import { acceptDroppedEdits } from '../../engine/run/operations/resolve';
import { showRun } from '../../engine/run/operations/runs';
import { BASE_CONFLICT } from '../../engine/run/view/conflict';
import { EXIT } from '../exit';
import { interruptible } from '../interrupt';
import { nextLines, runJson, savedWorkLines } from '../output/run';
import { print, printJson, tell } from '../output/terminal';

interface MergeFlags {
  json?: boolean;
  dropEdits?: boolean;
}

export default async function runsMerge(
  runId: string | undefined,
  { json, dropEdits }: MergeFlags,
) {
  if (dropEdits)
    await acceptDroppedEdits(
      process.cwd(),
      (await showRun(process.cwd(), runId)).run,
      BASE_CONFLICT,
    );
  const { outcome, message, run } = await interruptible((signal) =>
    mergeRun(process.cwd(), runId, { signal, onProgress: (text) => tell([text]) }),
  );
  const next = outcome === 'conflict' ? await nextLines(run) : [];
  const saved = run.savedWork.filter(({ taskId }) => taskId === null);
  if (json) printJson({ outcome, message, run: runJson(run) });
  else print([message, ...savedWorkLines(saved), ...next]);
  return outcome === 'merged' || outcome === 'nothing' ? EXIT.done : EXIT.failed;
}
