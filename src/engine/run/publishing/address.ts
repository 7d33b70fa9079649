import type { Git } from '../../git/git';
import { exec } from '../../platform/exec';

/** A repository on a host. */
export interface Address {
  host: string;
  owner: string;
  name: string;
}

/** As `gh --repo` takes it. A token in the remote's URL never gets this far. */
export const nameOf = ({ host, owner, name }: Address) => `${host}/${owner}/${name}`;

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
