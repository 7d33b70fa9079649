import { openPullRequest } from '../../engine/run/operations/open-pull-request';
import { EXIT } from '../exit';
import { pullRequestLines, runJson } from '../output/run';
import { print, printJson } from '../output/terminal';

export default async function runsPr(runId: string | undefined, { json }: { json?: boolean }) {
  const view = await openPullRequest(process.cwd(), runId);
  if (json) printJson(runJson(view));
  else print([`Run ${view.run}`, ...pullRequestLines(view)]);
  return view.notes.length === 0 ? EXIT.done : EXIT.failed;
}
