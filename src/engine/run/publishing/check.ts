import { messageOf } from '../../base/refusal';
import { headOf, type Repository } from '../../git/repository';
import { isInstalled } from '../../platform/environment';
import { nameOf, pushAddressOf } from './address';
import { isFork } from './gh';
import { pushTarget } from './target';

const TIMEOUT_MS = 15_000;

/** Whether a run could open pull requests, and where or why not. It asks GitHub. */
export async function checkPublishing(repository: Repository) {
  const { git } = repository;
  const { to, foreign } = await pushTarget(repository, (await headOf(git))?.branch ?? null);
  const home = to && (await pushAddressOf(git, to.remote));
  if (!to || !home) {
    const lack = isInstalled('gh') ? 'There is no remote' : 'gh was not found';
    const message = foreign ?? `${lack}, so a run prints the commands for its pull requests.`;
    return { works: false, message };
  }
  try {
    const where = ((await isFork(git.cwd, home, TIMEOUT_MS)) && to.upstream) || nameOf(home);
    return { works: true, message: `gh opens them on ${where}, after a push to ${to.remote}.` };
  } catch (error) {
    return { works: false, message: messageOf(error) };
  }
}
