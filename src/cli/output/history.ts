import { Git } from '../../engine/git/git';
import type { RunView } from '../../engine/run/view';
import { section } from './layout';
import { styled, type Line } from './terminal';

/** Empty when nothing has landed, or the commits are gone since. */
export async function historyLines({ spec, tipSha, branch, folder }: RunView): Promise<Line[]> {
  const range = `${spec.baseSha}..${tipSha}`;
  const log = await new Git(folder).ask(['log', '--reverse', '--format=%h %s', range, '--']);
  return section(
    `History of ${branch}, oldest first`,
    (log ? log.split('\n') : []).map((line) => {
      const space = line.indexOf(' ');
      return [styled('yellow', line.slice(0, space)), line.slice(space)];
    }),
  );
}
