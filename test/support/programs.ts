import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import which from 'which';

const onPath = (name) => which.sync(name, { nothrow: true });
const prefixOf = (conda) => resolve(__dirname, '../../.cache', conda);

export const hasProgram = (program, conda = program) =>
  Boolean(onPath(program)) || existsSync(join(prefixOf(conda), 'bin', program));

const run = (file, ...args) => execFileSync(file, args, { stdio: ['ignore', 'pipe', 2] });
const CHANNEL = ['--override-channels', '-c', 'conda-forge'];
const canUseApt = () => process.getuid?.() === 0 && Boolean(onPath('apt-get'));

function installWithApt(name) {
  run('apt-get', 'update');
  run('apt-get', 'install', '-y', '--no-install-recommends', name);
}

/** Puts a program on PATH, from conda-forge or Debian if the machine lacks it. */
function ensureProgram(program, { conda = program, apt = program } = {}) {
  if (onPath(program)) return;
  const prefix = prefixOf(conda);
  if (existsSync(join(prefix, 'bin', program)) || onPath('micromamba')) {
    if (!existsSync(join(prefix, 'bin', program))) {
      run('micromamba', 'create', '-y', '-p', prefix, ...CHANNEL, conda);
    }
    process.env.PATH += delimiter + join(prefix, 'bin');
  } else if (canUseApt()) installWithApt(apt);
  else throw new Error(`This test needs ${program}. Install it, or put micromamba on PATH.`);
}

export const ensureLfs = () => ensureProgram('git-lfs');

export const ensureSshKeygen = () =>
  ensureProgram('ssh-keygen', { conda: 'openssh', apt: 'openssh-client' });

export const ensurePython = () => ensureProgram('python3', { conda: 'python' });

/** False where it cannot be had: conda-forge has no build of it. */
export function ensureGitCrypt() {
  if (!onPath('git-crypt') && canUseApt()) installWithApt('git-crypt');
  return Boolean(onPath('git-crypt'));
}

export const [OLDEST_GIT, NEWEST_GIT] = ['2.31.0', '2.56.0'];

export const hasGit = (version) => existsSync(join(prefixOf(`git-${version}`), 'bin', 'git'));

export const canHaveGit = () =>
  process.platform !== 'win32' && process.arch === 'x64' && Boolean(onPath('micromamba'));

/** The folder that holds this version of git. Null where it cannot be had. */
export function gitFromConda(version) {
  const prefix = prefixOf(`git-${version}`);
  if (!hasGit(version) && canHaveGit()) {
    run('micromamba', 'create', '-y', '-p', prefix, ...CHANNEL, `git=${version}`);
  }
  return hasGit(version) ? join(prefix, 'bin') : null;
}

const CLIENTS = prefixOf('container-clients');
export const hasContainerClients = () => existsSync(join(CLIENTS, 'bin', 'kubectl'));
export const canHaveContainerClients = () =>
  process.platform !== 'win32' && Boolean(onPath('micromamba'));

/** The folder that holds pinned versions of `docker` and `kubectl`. Null where they cannot be had. */
export function containerClients() {
  if (!hasContainerClients() && canHaveContainerClients()) {
    run(
      'micromamba',
      'create',
      '-y',
      '-p',
      CLIENTS,
      ...CHANNEL,
      'docker-cli=29.5.2',
      'kubernetes-client=1.34.3',
    );
  }
  return hasContainerClients() ? join(CLIENTS, 'bin') : null;
}
