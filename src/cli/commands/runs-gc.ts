import { collectGarbage } from '../../engine/run/gc';
import { indent } from '../output/layout';
import { savedWorkLines } from '../output/run';
import { print, printJson } from '../output/terminal';

export default async function runsGc(
  run: string | undefined,
  options: { dryRun?: boolean; json?: boolean },
) {
  const { dryRun = false } = options;
  const { removed, saved } = await collectGarbage(process.cwd(), { dryRun, run });
  if (options.json) return printJson({ dryRun, removed, saved });
  if (removed.length === 0) return print(['Nothing to remove.']);
  print([
    dryRun ? 'Would remove:' : 'Removed:',
    ...indent(removed),
    ...savedWorkLines(saved, dryRun ? 'Would save first' : 'Saved first'),
  ]);
}
