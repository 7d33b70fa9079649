import { formatCost, messageOf } from '../../engine/api/basics';
import {
  acceptDroppedEdits,
  approveAmendment,
  BASE_CONFLICT,
  cancelRun,
  collectGarbage,
  forceUnlock,
  listRuns,
  mergeRun,
  openPullRequest,
  proposeAmendment,
  showRun,
  type RunView,
} from '../../engine/api/runs';
import { askApproval } from '../approval';
import { Declined, EXIT, interruptible } from '../command';
import { followIfResumed, send, type SteerOptions } from '../follow';
import { problemLine } from '../output/diagnostics';
import { amendmentLines } from '../output/proposal';
import {
  landedOf,
  nextLines,
  printRun,
  pullRequestLines,
  runJson,
  savedWorkLines,
  statusWord,
} from '../output/run';
import {
  indent,
  print,
  printJson,
  section,
  shortPath,
  styled,
  table,
  tell,
} from '../output/terminal';

const HEADINGS = ['Run', 'Status', 'Landed', 'Cost', 'Started', 'Branch'];

export async function runsList({ json }: { json?: boolean }) {
  const runs = await listRuns({
    onDamaged: (error) => tell([problemLine({ message: messageOf(error) }, 'warning')]),
  });
  if (json) printJson(runs.map(runJson));
  else if (runs.length === 0) print(['No runs yet. Start one with `planloom run PLAN`.']);
  else print(table([HEADINGS.map((heading) => styled('bold', heading)), ...runs.map(row)]));
}

const row = (view: RunView) => [
  view.run,
  statusWord(view.status),
  landedOf(view),
  formatCost(view.costUSD),
  new Date(view.startedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
  view.branch,
];

export async function runsShow(runId: string | undefined, options: { json?: boolean }) {
  await printRun(await showRun({ run: runId }), options);
}

export const runsPause = (run: string | undefined, options: SteerOptions) =>
  send({ kind: 'pause' }, 'The run pauses once the tasks in flight have landed.', {
    ...options,
    run,
  });

export async function runsAmend(runId: string | undefined, options: SteerOptions) {
  const amendment = await proposeAmendment(process.cwd(), runId);
  const apply = await approveAmendment(amendment, async (proposal) => {
    tell(amendmentLines({ ...amendment, proposal }));
    if (options.yes || (await askApproval('Apply these changes? [y/N] ')) === 'y') return proposal;
  });
  if (!apply) throw new Declined();
  return followIfResumed(await apply(), 'The run is amended.', {
    ...options,
    run: amendment.run.run,
  });
}

export async function runsCancel(runId: string | undefined, options: { json?: boolean }) {
  await printRun(await cancelRun({ run: runId }), options);
}

interface MergeFlags {
  json?: boolean;
  dropEdits?: boolean;
}

export async function runsMerge(runId: string | undefined, { json, dropEdits }: MergeFlags) {
  if (dropEdits)
    await acceptDroppedEdits(process.cwd(), (await showRun({ run: runId })).run, BASE_CONFLICT);
  const { outcome, message, run } = await interruptible((signal) =>
    mergeRun({ run: runId, signal, onProgress: (text) => tell([text]) }),
  );
  const next = outcome === 'conflict' ? await nextLines(run) : [];
  const saved = run.savedWork.filter(({ taskId }) => taskId === null);
  if (json) printJson({ outcome, message, run: runJson(run) });
  else print([message, ...savedWorkLines(saved), ...next]);
  return outcome === 'merged' || outcome === 'nothing' ? EXIT.done : EXIT.failed;
}

export async function runsPr(runId: string | undefined, { json }: { json?: boolean }) {
  const view = await openPullRequest(process.cwd(), runId);
  if (json) printJson(runJson(view));
  else print([`Run ${view.run}`, ...pullRequestLines(view)]);
  return view.notes.length === 0 ? EXIT.done : EXIT.failed;
}

export async function runsGc(
  run: string | undefined,
  { dryRun = false, json }: { dryRun?: boolean; json?: boolean },
) {
  const garbage = await collectGarbage(process.cwd(), { dryRun, run });
  if (json) return printJson({ dryRun, ...garbage });
  const { removed, saved, kept } = garbage;
  print([
    removed.length === 0 ? 'Nothing to remove.' : dryRun ? 'Would remove:' : 'Removed:',
    ...indent(removed.map(shortPath)),
    ...savedWorkLines(saved),
    ...section('Left alone', kept),
  ]);
}

export async function runsCleanup() {
  const removed = await forceUnlock(process.cwd());
  print([removed ? "Removed the dead holder's lock." : 'The repository is not locked.']);
}
