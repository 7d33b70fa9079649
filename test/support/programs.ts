import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import which from 'which';

const onPath = (name) => which.sync(name, { nothrow: true });
const prefixOf = (conda) => resolve(__dirname, '../../.cache', conda);

export const hasProgram = (program, conda = program) =>
  Boolean(onPath(program)) || existsSync(join(prefixOf(conda), 'bin', program));

/** Puts a program on PATH, from conda-forge or Debian if the machine lacks it. */
function ensureProgram(program, { conda = program, apt = program } = {}) {
  const run = (file, ...args) => execFileSync(file, args, { stdio: ['ignore', 'pipe', 2] });
  if (onPath(program)) return;
  const prefix = prefixOf(conda);
  if (existsSync(join(prefix, 'bin', program)) || onPath('micromamba')) {
    if (!existsSync(join(prefix, 'bin', program))) {
      const channel = ['--override-channels', '-c', 'conda-forge'];
      run('micromamba', 'create', '-y', '-p', prefix, ...channel, conda);
    }
    process.env.PATH += delimiter + join(prefix, 'bin');
  } else if (process.getuid?.() === 0 && onPath('apt-get')) {
    run('apt-get', 'update');
    run('apt-get', 'install', '-y', '--no-install-recommends', apt);
  } else throw new Error(`This test needs ${program}. Install it, or put micromamba on PATH.`);
}

export const ensureLfs = () => ensureProgram('git-lfs');

export const ensureSshKeygen = () =>
  ensureProgram('ssh-keygen', { conda: 'openssh', apt: 'openssh-client' });
