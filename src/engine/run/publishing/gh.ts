import { inheritedEnvironment } from '../../platform/environment';
import { exec } from '../../platform/exec';
import { nameOf, type Address } from './address';

const TIMEOUT_MS = 120_000;

const gh = (cwd: string, args: string[], timeout = TIMEOUT_MS) =>
  exec('gh', args, {
    cwd,
    env: { ...inheritedEnvironment(), GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout,
    reject: false,
  });

const causeOf = (result: Awaited<ReturnType<typeof gh>>) =>
  result.timedOut
    ? `gh did not end in ${Math.round(result.durationMs / 1000)} s.`
    : result.stderr.trim() || result.shortMessage;

/** Goes by gh's own settings. An unknown host is never asked, since gh might send it a token. */
export async function isGitHub(cwd: string, host: string): Promise<boolean> {
  if (/^github\.com$|\.ghe\.com$/.test(host) || host === process.env.GH_HOST?.toLowerCase()) {
    return true;
  }
  const user = await gh(cwd, ['config', 'get', 'user', `--host=${host}`]);
  return !user.failed && user.stdout !== '';
}

/** Asks GitHub, and so throws unless gh is logged in as someone who can see the repository. */
export async function isFork(cwd: string, address: Address, timeoutMs?: number): Promise<boolean> {
  const viewed = await gh(cwd, ['repo', 'view', nameOf(address), '--json=isFork'], timeoutMs);
  if (!viewed.failed) return (JSON.parse(viewed.stdout) as { isFork: boolean }).isFork;
  // Gh keeps this exit code for a missing login.
  const lacksLogin = viewed.exitCode === 4 || /HTTP 401/.test(viewed.stderr);
  throw new Error(
    lacksLogin
      ? `gh is not logged in to ${address.host}. Run \`gh auth login --hostname ${address.host}\`.`
      : `gh cannot see ${nameOf(address)}: ${causeOf(viewed)}`,
  );
}

/** Gives the pull request's URL, even if it was open already: a crash may have kept it from the log. */
export async function createPullRequest(cwd: string, args: string[]): Promise<string> {
  const created = await gh(cwd, args);
  const url = created.failed
    ? /already exists:\s*(https?:\S+)/.exec(created.stderr)?.[1]
    : /https?:\S+/.exec(created.stdout)?.[0];
  if (url) return url;
  throw new Error(causeOf(created) || 'gh gave no address.');
}
