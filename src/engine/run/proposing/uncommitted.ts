import type { Git } from '../../git/git';
import { CONFIG_FILE } from '../../plan/config/config';

/** The dirty paths that a run will not see. It reads the plan and the config from the disk. */
export async function unseenAmong(git: Git, dirty: string[], planPath: string | null) {
  const seen = [planPath, CONFIG_FILE];
  // Git names a new folder in place of its files, and a first plan is often alone in one.
  const folder = dirty.find((path) => path.endsWith('/') && planPath?.startsWith(path));
  if (folder) {
    const untracked = ['ls-files', '-z', '--others', '--exclude-standard', '--'];
    const files = await git.list([...untracked, `:(literal)${folder}`]);
    if (files.every((file) => file === planPath)) seen.push(folder);
  }
  return dirty.filter((path) => !seen.includes(path));
}
