import { execa } from 'execa';
import type { RunView } from '../../engine/run/view';
import { section } from './layout';
import { styled, type Line } from './terminal';

/** Empty when nothing has landed, or the commits are gone since. */
export async function historyLines({ spec, tipSha, branch, folder }: RunView): Promise<Line[]> {
  const range = `${spec.baseSha}..${tipSha}`;
  const args = ['log', '--reverse', '--no-show-signature', '--format=%h %s', range, '--'];
  const { stdout } = await execa('git', args, { cwd: folder, lines: true, reject: false });
  return section(
    `History of ${branch}, oldest first`,
    stdout.map((line) => {
      const space = line.indexOf(' ');
      return [styled('yellow', line.slice(0, space)), line.slice(space)];
    }),
  );
}
