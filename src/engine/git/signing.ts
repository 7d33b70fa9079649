import type { Git } from './git';
import { signsCommits } from './trees';

/** Whether commits are to be signed, and one on the first-parent chain of `base..tip` is not. */
export async function lacksSignature(git: Git, base: string, tip: string): Promise<boolean> {
  if (base === tip || !(await signsCommits(git))) return false;
  const commits = await git.run(['rev-list', '--first-parent', '--header', `${base}..${tip}`]);
  // Each line of a message is indented, so none passes for a header.
  return commits.split('\0').some((commit) => commit && !/^gpgsig(-sha256)? /m.test(commit));
}
