import { inheritedEnvironment } from '../../platform/environment';

const TIMEOUT_MS = 120_000;

/** The pull request's address. One that is open already counts: a crash may have kept it from the log. */
export async function createPullRequest(cwd: string, args: string[]): Promise<string> {
  // Loaded here, since most runs never need it.
  const { execa } = await import('execa');
  const { failed, stdout, stderr, shortMessage } = await execa('gh', args, {
    cwd,
    env: { ...inheritedEnvironment(), GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    reject: false,
  });
  const url = failed
    ? /already exists:\s*(https?:\S+)/.exec(stderr)?.[1]
    : /https?:\S+/.exec(stdout)?.[0];
  if (!url) throw new Error(stderr || shortMessage || 'gh gave no address.');
  return url;
}
