import { dirname } from 'node:path';
import { Git } from '../git/git';

/**
 * A throwaway clone of `HEAD`, or an empty repository where the plan is in none. Not every agent
 * can be held to reading, so none is started in the user's checkout.
 */
export async function copyRepository(root: string | undefined, folder: string): Promise<void> {
  const git = new Git(dirname(folder), { env: { GIT_LFS_SKIP_SMUDGE: '1' } });
  if (root === undefined) return void (await git.run(['init', '--quiet', folder]));
  await git.run(['clone', '--quiet', '--shared', '--origin', 'origin', '--', root, folder]);
  await git.at(folder).run(['remote', 'remove', 'origin']);
}
