import { debug } from '../../base/log';
import { readBlob, writeBlob } from '../../git/changes';
import { transplant } from '../../git/transplant';
import { commitTree, overlay } from '../../git/trees';
import { progressFile } from '../../plan/tick';
import type { Run } from '../context/run';
import type { Move } from '../core/events';
import { tasksWith } from '../core/state';
import { ensureBranch } from './branch';

/** Git may have changed the line endings on the way into the checkout. */
const sameText = (a: string, b: string) =>
  a.replaceAll('\r\n', '\n') === b.replaceAll('\r\n', '\n');

/** If the base holds the approved plan unchanged, one last commit ticks the landed steps. */
export async function tickPlan(run: Run): Promise<Move | null> {
  const { git, state, planText } = run;
  const { planPath: path, baseSha } = state.spec;
  const landed = tasksWith(state, 'merged').map(({ task }) => task.id);
  if (!path || !progressFile(path, planText, planText, landed)) return null;
  const textIn = async (sha: string) =>
    (
      await readBlob(git, `${sha}:${path}`).catch((error: unknown) => {
        debug(`${path} could not be read at ${sha}, so it is not ticked`, error);
        return null;
      })
    )?.toString();
  const [inBase, tip] = await Promise.all([textIn(baseSha), ensureBranch(run)]);
  if (!inBase || !sameText(inBase, planText)) return null;

  const [text = '', entry, author] = await Promise.all([
    textIn(tip),
    git.run(['ls-tree', tip, '--', `:(literal)${path}`]),
    git.run(['var', 'GIT_AUTHOR_IDENT']),
  ]);
  const progress = progressFile(path, planText, text, landed);
  if (!progress) return null;
  // A file beside the plan that a task has written says more than this one would.
  if (
    progress.path !== path &&
    (await git.run(['ls-tree', tip, '--', `:(literal)${progress.path}`]))
  )
    return null;
  const [mode = ''] = entry.split(' ');
  const changes = [
    { path: progress.path, mode, sha: await writeBlob(git, Buffer.from(progress.text)) },
  ];
  const message = 'Tick the landed steps in the plan\n';
  const commit =
    (await transplant(run.repository, tip, [{ author, message, changes }]))?.[0] ??
    (await commitTree(git, { tree: await overlay(git, tip, changes), parents: [tip], message }));
  return {
    from_sha: tip,
    to_sha: commit,
    then: { event: 'run.plan_ticked', feature_branch_sha: commit },
  };
}
