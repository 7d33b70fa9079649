import { execa } from 'execa';
import { inheritedEnvironment } from '../platform/environment';

/**
 * A throwaway clone of `HEAD`, or an empty repository where the plan is in none. Not every agent
 * can be held to reading, so none is started in the user's checkout.
 */
export async function copyRepository(root: string | undefined, folder: string): Promise<void> {
  const env = { ...inheritedEnvironment(), GIT_LFS_SKIP_SMUDGE: '1' };
  const git = (...args: string[]) =>
    execa('git', ['-c', 'core.hooksPath=/dev/null', ...args], { env, extendEnv: false });
  if (root === undefined) return void (await git('init', '--quiet', folder));
  await git('clone', '--quiet', '--shared', '--origin', 'origin', '--', root, folder);
  await git('-C', folder, 'remote', 'remove', 'origin');
}
