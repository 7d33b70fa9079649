import { formatCost, messageOf } from '../../engine/api/basics';
import {
  acceptDroppedEdits,
  addProposedTasks,
  approveAmendment,
  BASE_CONFLICT,
  cancelRun,
  collectGarbage,
  deleteMergedBranch,
  exportRun,
  forceUnlock,
  importRun,
  isWaiting,
  listRuns,
  mergeRun,
  needsPerson,
  openPullRequest,
  proposeAmendment,
  runJson,
  showRun,
  waitForRun,
  type RunView,
} from '../../engine/api/runs';
import { approveChanges, askApproval } from '../approval';
import { Declined, EXIT, interruptible } from '../command';
import {
  exitCodeOf,
  followIfResumed,
  send,
  watchRun,
  type FollowOptions,
  type SteerOptions,
} from '../follow';
import { problemLine } from '../output/diagnostics';
import { amendmentLines } from '../output/proposal';
import {
  landedOf,
  nextLines,
  printRun,
  pullRequestLines,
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

const HEADINGS = ['Run', 'Status', 'Landed', 'Cost', 'Started', 'Branch', 'Needs you'];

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
  styled(
    'yellow',
    view.tasks.flatMap((task) => (needsPerson(view, task) ? `Task ${task.id}` : [])).join(', '),
  ),
];

export async function runsShow(runId: string | undefined, options: { json?: boolean }) {
  await printRun(await showRun({ run: runId }), options);
}

export async function runsWait(
  run: string | undefined,
  options: { timeout?: number; json?: boolean },
) {
  const { timeout } = options;
  const signal = timeout === undefined ? undefined : AbortSignal.timeout(Math.ceil(timeout * 1000));
  const view = await waitForRun({ run, signal });
  await printRun(view, options);
  return view.status === 'running' && !isWaiting(view) ? EXIT.timedOut : exitCodeOf(view);
}

export const runsWatch = async (run: string | undefined, options: FollowOptions) =>
  watchRun(await showRun({ run }), options);

export const runsPause = (run: string | undefined, options: SteerOptions) =>
  send({ kind: 'pause' }, 'The run pauses once its running tasks have landed.', {
    ...options,
    run,
  });

export async function runsAmend(
  runId: string | undefined,
  options: SteerOptions & { addProposed?: boolean },
) {
  if (options.addProposed) await addProposedTasks(process.cwd(), runId);
  const amendment = await proposeAmendment(process.cwd(), runId);
  const apply = await approveAmendment(amendment, async (proposal) => {
    tell(amendmentLines({ ...amendment, proposal }));
    if (options.yes || (await askApproval('Apply these changes? [y/N] ')) === 'y') return proposal;
  });
  if (!apply) throw new Declined();
  if (options.detach) await apply.detached();
  return followIfResumed(options.detach ? null : await apply(), 'The run is amended.', {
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
  deleteBranch?: boolean;
  yes?: boolean;
}

export async function runsMerge(runId: string | undefined, flags: MergeFlags) {
  const { json, dropEdits, deleteBranch } = flags;
  if (dropEdits)
    await acceptDroppedEdits(process.cwd(), (await showRun({ run: runId })).run, BASE_CONFLICT);
  const { outcome, message, run } = await interruptible((signal) =>
    mergeRun({
      run: runId,
      signal,
      approve: (proposal) => approveChanges(proposal, flags.yes),
      onProgress: (text) => tell([text]),
    }),
  );
  const next = outcome === 'conflict' ? await nextLines(run) : [];
  const saved = run.savedWork.filter(({ taskId }) => taskId === null);
  if (json) printJson({ outcome, message, run: runJson(run) });
  else print([message, ...savedWorkLines(saved), ...next]);
  if (outcome !== 'merged' && outcome !== 'nothing') return EXIT.failed;
  if (deleteBranch) {
    await deleteMergedBranch(process.cwd(), run.run);
    tell([`Deleted ${run.branch}.`]);
  }
  return EXIT.done;
}

export async function runsPr(
  runId: string | undefined,
  { json, draft }: { json?: boolean; draft?: boolean },
) {
  const view = await openPullRequest(process.cwd(), runId, { draft });
  if (json) printJson(runJson(view));
  else print([`Run ${view.run}`, ...pullRequestLines(view)]);
  return view.notes.length === 0 ? EXIT.done : EXIT.failed;
}

export async function runsExport(run: string, file: string, { json }: { json?: boolean }) {
  const exported = await exportRun({ run, file });
  if (json) return printJson(exported);
  print([
    `Exported run ${exported.run} to ${file}. In another clone, run \`planloom runs import\` on that file.`,
    ...section('Left out, because they hold an included file or a credential', exported.leftOut),
    ...section('Exported with a credential masked', exported.masked),
  ]);
}

export async function runsImport(file: string, options: { json?: boolean }) {
  const view = await importRun({ file });
  tell([
    `Imported run ${view.run}. You will be asked to approve it before it does anything here.`,
    '',
  ]);
  await printRun(view, options);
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
  print([
    removed ? 'Removed the lock of a process that has died.' : 'The repository is not locked.',
  ]);
}
