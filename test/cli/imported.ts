import { exportRun } from '../../src/engine/run/operations/export';
import { importRun } from '../../src/engine/run/operations/import';
import { gitIn, scratchFolder } from '../support/repo';

/** Another clone of `repo`, into which its latest run has been imported. */
export async function cloneWithRun(repo) {
  const [root, file] = [scratchFolder('clone'), `${scratchFolder()}/run.bundle`];
  const identity = ['user.name', 'user.email'].map((key) => `-c${key}=${repo.git('config', key)}`);
  repo.git('clone', '-q', '--no-local', '--single-branch', ...identity, repo.root, root);
  await exportRun(repo.root, undefined, file);
  await importRun(root, file);
  return { root, git: gitIn(root) };
}
