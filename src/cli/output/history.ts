import { rowsOf } from '../../engine/base/words';
import { landedCommits } from '../../engine/run/view/changes';
import type { RunView } from '../../engine/run/view/run-view';
import { section } from './layout';
import { styled, type Line } from './terminal';

/** The run's landed commits. Empty if nothing has landed, or the commits no longer exist. */
export const historyLines = async (view: RunView): Promise<Line[]> =>
  section(
    `History of ${view.branch}, oldest first`,
    rowsOf(await landedCommits(view), ({ sha, subject }): Line => [
      styled('yellow', sha),
      ` ${subject}`,
    ]),
  );
