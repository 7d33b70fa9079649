import { count } from '../../base/words';
import { quoteCommand } from '../../platform/shell';
import type { BaseStatus } from './base-status';
import type { RunView } from './run-view';

export interface Step {
  text: string;
  command?: string;
}

/** A run that has succeeded or has paused, with something on its branch. */
export const canMerge = ({ status, halt, tipSha, spec }: RunView) =>
  tipSha !== spec.baseSha &&
  (status === 'succeeded' || (status === 'halted' && halt?.reason === 'paused'));

const step = (text: string, ...command: string[]): Step => ({
  text,
  command: quoteCommand(command),
});

/** What can be done with a finished run's branch. Without `status`, it goes by the log alone. */
export function lastSteps(view: RunView, status?: BaseStatus): Step[] {
  const { run, branch, spec, forkSha, baseConflict, pullRequests } = view;
  const base = status ? status.base : spec.baseBranch;
  const merge = ['planloom', 'runs', 'merge', run];
  if (baseConflict) {
    const { paths, worktree, report } = baseConflict;
    return [
      {
        text: `Resolve the conflict with ${base} in ${count(paths.length, 'file')}. It is laid out in ${report}`,
      },
      step(
        'Edit the unmerged files in this worktree, and mark them as resolved',
        'git',
        '-C',
        worktree,
        'add',
        '--all',
      ),
      step('Then go on', ...merge),
    ];
  }
  const review = step(
    'Review what landed',
    'git',
    'log',
    '-p',
    `${forkSha.slice(0, 8)}..${branch}`,
  );
  if (!canMerge(view)) return [review];
  if (status?.merged ?? view.mergedSha === view.tipSha) {
    return [{ ...review, text: `It is merged into ${base ?? spec.baseBranch}. ${review.text}` }];
  }
  const offer = status?.behind
    ? `${base} has moved by ${count(status.behind, 'commit')}. Catch up with it, and merge`
    : `Merge it into ${base}`;
  return [
    review,
    ...(base ? [step(offer, ...merge)] : []),
    step('Switch to the branch', 'git', 'switch', branch),
    ...(pullRequests.length > 0
      ? []
      : [step('Open a pull request', 'planloom', 'runs', 'pr', run)]),
  ];
}
