import { inheritedEnvironment } from '../../platform/environment';
import { exec } from '../../platform/exec';

const TIMEOUT_MS = 120_000;

/** Gives the pull request's URL, even if it was open already: a crash may have kept it from the log. */
export async function createPullRequest(cwd: string, args: string[]): Promise<string> {
  const gh = await exec('gh', args, {
    cwd,
    env: { ...inheritedEnvironment(), GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    reject: false,
  });
  const url = gh.failed
    ? /already exists:\s*(https?:\S+)/.exec(gh.stderr)?.[1]
    : /https?:\S+/.exec(gh.stdout)?.[0];
  if (url) return url;
  if (gh.timedOut) throw new Error(`gh did not end in ${TIMEOUT_MS / 1000} s.`);
  throw new Error(gh.stderr.trim() || gh.shortMessage || 'gh gave no address.');
}
