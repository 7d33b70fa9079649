import { changesBetween, type Commit } from '../../git/changes';
import type { Git } from '../../git/git';
import { commitTree, messagesOf, overlay } from '../../git/trees';
import type { Run } from '../context/run';
import { corrections, type LeftOut } from './left-out';

/** Rewrites the commits without the `leftOut` paths, signed if need be. One left empty is dropped. */
export async function rewrite(
  run: Run,
  git: Git,
  base: string,
  commits: Commit[],
  { leftOut, signs }: { leftOut: LeftOut; signs: boolean },
) {
  let [tip, rewritten] = [base, signs];
  for (const { sha, parents, changes } of commits) {
    const entries = await corrections(run, await changesBetween(git, base, sha), leftOut);
    rewritten ||= entries.length > 0;
    if (!rewritten) {
      tip = sha;
      continue;
    }
    const tree = await overlay(git, sha, entries);
    if (changes.length > 0 && (await changesBetween(git, tip, tree)).length === 0) continue;
    const message = await messagesOf(git, '-1', sha);
    tip = await commitTree(git, {
      tree,
      parents: [tip, ...parents.slice(1)],
      message,
      authorOf: sha,
    });
  }
  if (!rewritten) return;
  await git.run(['reset', '-q', tip, '--']);
  const { planPath } = run.state.spec;
  if (planPath) await git.ask(['checkout-index', '--force', '--', planPath]);
}
