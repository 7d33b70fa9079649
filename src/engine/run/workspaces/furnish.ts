import { realpathSync } from 'node:fs';
import { statusOf } from '../../git/changes';
import { copyFiles } from '../../git/ignored-files';
import { snapshot } from '../../git/snapshot';
import { fillSubmodules } from '../../git/submodules';
import { messageOf } from '../../refusal';
import { asTaskFailure, TaskFailure } from '../failure';
import { runCommand, type Seat } from '../jobs';
import type { Run } from '../run';

/** Gives a worktree what a checkout lacks: ignored files, submodules, and the work of `setup`. */
export async function furnish(run: Run, seat: Seat, base: string): Promise<void> {
  const { cwd } = seat;
  const git = run.git.at(cwd);
  const { checkout } = run.state.spec;
  const included = await run.includedFiles();
  try {
    copyFiles(checkout, cwd, included);
    await fillSubmodules(git, checkout);
  } catch (error) {
    throw asTaskFailure(error, 'setup_failed');
  }
  let trees = null;
  if (run.config.planloom.setup) {
    const content = async () => {
      const { dirty } = await statusOf(git, 'normal');
      if (dirty.length === 0) return base;
      return (await snapshot(run.repository, cwd, { tracked: base, without: included })).tree;
    };
    const before = await content();
    await runCommand(run, 'setup', seat);
    const after = await content();
    if (after !== before) trees = { before, after };
  }
  run.furnished.add(cwd);
  if (included.length > 0 || run.config.planloom.setup || run.state.setUps.has(cwd)) {
    run.record({
      event: 'run.worktree_set_up',
      worktree_path: cwd,
      base_sha: base,
      included,
      trees,
    });
  }
}

/** Shows, from inside it, that the folder is a checkout of its own. Without that, no agent starts. */
export async function probe(run: Run, folder: string): Promise<void> {
  // As an agent's git would see it: nothing here keeps git from looking in the folders above.
  const git = run.git.at(folder).with({ env: { GIT_CEILING_DIRECTORIES: '' } });
  const problem = await git.run(['rev-parse', '--show-toplevel']).then(
    (top) => {
      const [pwd, root] = [realpathSync.native(folder), realpathSync.native(top)];
      if (pwd !== folder) return `the working directory is really ${pwd}`;
      return root === folder ? null : `git takes ${root} for the checkout`;
    },
    (error: unknown) => messageOf(error),
  );
  if (problem) {
    throw new TaskFailure('isolation_failed', `The worktree ${folder} is not isolated: ${problem}`);
  }
}
