import type { Git } from '../../git/git';
import { exec, inheritedEnvironment } from '../../platform/exec';

/** A repository on a host. */
export interface Address {
  host: string;
  owner: string;
  name: string;
}

/**
 * The repository's name in the form that `gh --repo` takes. It never includes a token from the
 * remote's URL.
 */
export const nameOf = ({ host, owner, name }: Address) => `${host}/${owner}/${name}`;

/** The reverse of `nameOf`. */
export function addressNamed(fullName: string): Address {
  const [host = '', owner = '', name = ''] = fullName.split('/');
  return { host, owner, name };
}

const SSH_TIMEOUT_MS = 10_000;
const URL_FORM = /^([a-z+]+):\/\/(?:[^/]*@)?(\w[\w.-]*)(?::\d*)?\/(.*)$/i;
/** One letter before the colon is a Windows drive. */
const SCP_FORM = /^()(?:[^/@]*@)?(\w[\w.-]+):(?!\/\/)(.*)$/;

/** Null for a path on this machine. */
export async function parseAddress(url: string): Promise<Address | null> {
  const [, scheme = '', written, path = ''] = URL_FORM.exec(url) ?? SCP_FORM.exec(url) ?? [];
  if (!written || scheme === 'file') return null;
  const host = scheme === '' || scheme.includes('ssh') ? await behindAlias(written) : written;
  const parts = path.split('/').filter(Boolean);
  return {
    // GitHub also answers at ssh.github.com, for networks that close port 22.
    host: host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, ''),
    owner: parts.slice(0, -1).join('/'),
    name: parts.at(-1)?.replace(/\.git$/, '') ?? '',
  };
}

/** `ssh -G` prints the settings for a host, and connects to nothing. */
async function behindAlias(host: string): Promise<string> {
  // A proxy or a tunnel in the settings does not make it another host.
  if (host === 'github.com') return host;
  const options = { stdin: 'ignore', timeout: SSH_TIMEOUT_MS, reject: false } as const;
  const ssh = await exec('ssh', ['-G', host], options);
  return (!ssh.failed && /^hostname (\S+)/m.exec(ssh.stdout)?.[1]) || host;
}

export async function addressOf(git: Git, remote: string, use: 'fetch' | 'push') {
  const flags = use === 'push' ? ['--push'] : [];
  return parseAddress((await git.ask(['remote', 'get-url', ...flags, '--', remote])) ?? '');
}

/** Where a remote's pushed branches appear. */
export const pushAddressOf = async (git: Git, remote: string) =>
  (await addressOf(git, remote, 'push')) ?? addressOf(git, remote, 'fetch');

const TIMEOUT_MS = 120_000;

export const gh = (cwd: string, args: string[], timeout = TIMEOUT_MS) =>
  exec('gh', args, {
    cwd,
    env: { ...inheritedEnvironment(), GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' },
    extendEnv: false,
    stdin: 'ignore',
    timeout,
    reject: false,
  });

export const causeOf = (result: Awaited<ReturnType<typeof gh>>) =>
  result.timedOut
    ? `gh did not end in ${Math.round(result.durationMs / 1000)} s.`
    : result.stderr.trim() || result.shortMessage;

/**
 * Whether the host is GitHub, according to gh's settings. An unknown host is never contacted, since
 * gh might send it a token.
 */
export async function isGitHub(cwd: string, host: string): Promise<boolean> {
  if (/^github\.com$|\.ghe\.com$/.test(host) || host === process.env.GH_HOST?.toLowerCase()) {
    return true;
  }
  const user = await gh(cwd, ['config', 'get', 'user', `--host=${host}`]);
  return !user.failed && user.stdout !== '';
}

interface Facts {
  isFork: boolean;
  isInOrganization: boolean;
  defaultBranchRef: { name: string };
}

/** Asks GitHub, and so throws unless gh is logged in as someone who can see the repository. */
export async function viewRepository(cwd: string, address: Address, timeoutMs?: number) {
  const fields = '--json=isFork,isInOrganization,defaultBranchRef';
  const viewed = await gh(cwd, ['repo', 'view', nameOf(address), fields], timeoutMs);
  if (!viewed.failed) return JSON.parse(viewed.stdout) as Facts;
  // Exit code 4 is reserved by gh for a missing login.
  const lacksLogin = viewed.exitCode === 4 || /HTTP 401/.test(viewed.stderr);
  throw new Error(
    lacksLogin
      ? `gh is not logged in to ${address.host}. Run \`gh auth login --hostname ${address.host}\`.`
      : `gh cannot see ${nameOf(address)}: ${causeOf(viewed)}`,
  );
}

/** Returns the pull request's URL, even if it was open already: a crash may have kept it from the log. */
export async function createPullRequest(cwd: string, args: string[]): Promise<string> {
  const created = await gh(cwd, args);
  if (args[0] === 'api' && created.failed && /already exists/.test(created.stdout)) {
    // The REST API's error has no URL, so the same endpoint is asked for the open pull request.
    const query = args.filter((arg) =>
      /^(api$|repos\/|--hostname=|--raw-field=(head|base)=)/.test(arg),
    );
    const open = await gh(cwd, [...query, '--method=GET', '--jq=.[0].html_url // empty']);
    if (!open.failed && open.stdout) return open.stdout;
  }
  const url = created.failed
    ? /already exists:\s*(https?:\S+)/.exec(created.stderr)?.[1]
    : /https?:\S+/.exec(created.stdout)?.[0];
  if (url) return url;
  throw new Error(causeOf(created) || 'gh gave no address.');
}
