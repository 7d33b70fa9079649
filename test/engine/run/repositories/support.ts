import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ensureLfs, ensureSshKeygen } from '../../../support/programs';
import { scratchFolder, scratchRepo, writeFiles } from '../../../support/repo';
import { afterLanding, awaitSignal, engineProject, giveSignal, planOf, task } from '../support';

/** Runs `body` with these variables in the environment of this process, and so of the engine. */
export async function withEnv(env, body) {
  const before = { ...process.env };
  Object.assign(process.env, env);
  try {
    return await body();
  } finally {
    for (const name of Object.keys(env)) {
      if (name in before) process.env[name] = before[name];
      else delete process.env[name];
    }
  }
}

export function writeScript(folder, path, body) {
  writeFiles(folder, { [path]: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, path), 0o755);
  return join(folder, path);
}

export const addHook = ({ root }, name, body) => writeScript(root, `.git/hooks/${name}`, body);

const LOCAL_CLONES = ['-c', 'protocol.file.allow=always'];

/** Adds and commits a submodule, and returns its upstream. */
export function addSubmodule(project, path, upstream = scratchRepo({ 'lib.txt': 'library\n' })) {
  project.git(...LOCAL_CLONES, 'submodule', 'add', '-q', upstream.root, path);
  project.git(...LOCAL_CLONES, 'submodule', 'update', '-q', '--init', '--recursive');
  project.commit({}, 'Add a submodule');
  return upstream;
}

/** Turns on signing with a new SSH key. */
export function signWith(project, passphrase = '') {
  ensureSshKeygen();
  const key = join(scratchFolder('key'), 'id');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key]);
  project.git('config', 'gpg.format', 'ssh');
  project.git('config', 'user.signingKey', key);
  project.git('config', 'commit.gpgSign', 'true');
}

/** Tracks `*.bin` with Git LFS, and commits `data.bin`. */
export function useLfs(project) {
  ensureLfs();
  project.git('lfs', 'install', '--local');
  project.git('lfs', 'track', '*.bin');
  project.commit({ 'data.bin': 'large content\n' });
}

/** An environment in which git finds no working git-lfs, wherever that is installed. */
export function withoutLfs() {
  const folder = scratchFolder('no-lfs');
  writeScript(folder, 'git-lfs', 'echo "git-lfs: not found" >&2; exit 127');
  return { PATH: folder + delimiter + process.env.PATH };
}

/** Every commit that a ref reaches, with its files, and every file in the run's folder. */
export function allWritten(project, view) {
  const files = readdirSync(view.folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  return [project.git('log', '--all', '--patch', '--text'), ...files].join('\n');
}

/** The lines that commands appended to this file in `$SIGNALS`. */
export const linesIn = ({ signals }, name) =>
  existsSync(join(signals, name))
    ? readFileSync(join(signals, name), 'utf8').trimEnd().split('\n')
    : [];

/** Shell for a task that behaves differently once it has been tried. */
export const firstThen = (first, then) =>
  `tried="$SIGNALS/tried-$PLANLOOM_TASK_ID"\nif [ -e "$tried" ]; then\n${then}\nelse\ntouch "$tried"\n${first}\nfi`;

/** Two tasks write a file that neither declares. Task 1 lands, and task 2 conflicts. */
export function conflicting() {
  const write = (id, wait) =>
    task(id, { needs: 'none', sh: `${wait}\necho ${id} | tee ${id}.txt > same.txt` });
  const plan = planOf(write(1, awaitSignal(2)), write(2, `${giveSignal(2)}\n${afterLanding(1)}`));
  return engineProject(plan, { files: { 'same.txt': '0\n' } });
}
