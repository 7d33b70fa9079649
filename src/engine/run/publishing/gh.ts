import { execFile } from 'node:child_process';
import { inheritedEnvironment } from '../../platform/environment';

const TIMEOUT_MS = 120_000;

/** The pull request's address. One that is open already counts: a crash may have kept it from the log. */
export function createPullRequest(cwd: string, args: string[]): Promise<string> {
  const env = { ...inheritedEnvironment(), GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' };
  const options = { cwd, env, timeout: TIMEOUT_MS, windowsHide: true };
  return new Promise((resolve, reject) => {
    const gh = execFile('gh', args, options, (error, stdout, stderr) => {
      const url = error
        ? /already exists:\s*(https?:\S+)/.exec(stderr)?.[1]
        : /https?:\S+/.exec(stdout)?.[0];
      if (url) resolve(url);
      else if (error?.killed) reject(new Error(`gh did not end in ${TIMEOUT_MS / 1000} s.`));
      else reject(new Error(stderr.trim() || error?.message || 'gh gave no address.'));
    });
    gh.stdin?.end();
  });
}
