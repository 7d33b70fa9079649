import { collectGarbage } from '../../engine/run/operations/gc';
import { indent, section, shortPath } from '../output/layout';
import { savedWorkLines } from '../output/run';
import { print, printJson } from '../output/terminal';

export default async function runsGc(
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
