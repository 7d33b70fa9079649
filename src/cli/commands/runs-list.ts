import { messageOf } from '../../engine/base/refusal';
import { formatCost } from '../../engine/base/words';
import { listRuns } from '../../engine/run/operations/runs';
import type { RunView } from '../../engine/run/view/run-view';
import { problemLine } from '../output/diagnostics';
import { table } from '../output/layout';
import { runJson } from '../output/run';
import { landedOf, statusWord } from '../output/tasks';
import { print, printJson, styled, tell } from '../output/terminal';

const HEADINGS = ['Run', 'Status', 'Landed', 'Cost', 'Started', 'Branch'];

export default async function runsList({ json }: { json?: boolean }) {
  const runs = await listRuns(process.cwd(), (error) =>
    tell([problemLine({ message: messageOf(error) }, 'warning')]),
  );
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
