import { readBlob, writeBlob } from '../../git/changes';
import { commitTree, overlay } from '../../git/trees';
import { tickSteps } from '../../plan/tick';
import { tasksWith } from '../core/state';
import type { Run } from '../run';
import { ensureBranch, moveBranch } from './branch';

/** Git may have changed the line endings on the way into the checkout. */
const sameText = (a: string, b: string) =>
  a.replaceAll('\r\n', '\n') === b.replaceAll('\r\n', '\n');

/** If the base holds the approved plan unchanged, one last commit ticks the landed steps. */
export async function tickPlan(run: Run): Promise<void> {
  const { git, state, planText } = run;
  const { planPath: path, baseSha } = state.spec;
  const landed = tasksWith(state, 'merged').map(({ task }) => task.id);
  if (!path || tickSteps(planText, landed) === planText) return;
  const inBase = await readBlob(git, `${baseSha}:${path}`).catch(() => null);
  if (!inBase || !sameText(inBase.toString(), planText)) return;

  const tip = await ensureBranch(run);
  const [entry] = await git.list(['ls-tree', '-z', tip, '--', `:(literal)${path}`]);
  const [mode, , blob] = entry?.split(/\s/) ?? [];
  if (!mode || !blob) return;
  const text = (await readBlob(git, blob)).toString();
  const ticked = tickSteps(text, landed);
  if (ticked === text) return;
  const sha = await writeBlob(git, Buffer.from(ticked));
  const tree = await overlay(git, tip, [{ path, mode, sha }]);
  const message = 'Tick the landed steps in the plan';
  const commit = await commitTree(git, { tree, parents: [tip], message });
  await moveBranch(run, tip, commit, { event: 'run.plan_ticked', feature_branch_sha: commit });
}
