import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from '../../git/git';

/** Local to the sample, so that it works whatever the user's own git settings are. */
const SETTINGS = {
  'user.name': 'Planloom sample',
  'user.email': 'sample@planloom.invalid',
  'commit.gpgSign': 'false',
  'core.autocrlf': 'false',
  'core.hooksPath': '.git/hooks',
  'alias.stand-in': '!sh tools/stand-in.sh',
  'alias.check-links': '!sh tools/check-links.sh',
};

/**
 * Copies the sample project from `source` into a new repository under `parent`, and returns its
 * path.
 */
export async function createSample(source: string, parent: string): Promise<string> {
  let root = join(parent, 'cafe');
  for (let copy = 2; existsSync(root); copy++) root = join(parent, `cafe-${copy}`);
  mkdirSync(root, { recursive: true });
  cpSync(source, root, { recursive: true });
  const git = new Git(root);
  await git.run(['init', '--initial-branch=main']);
  for (const setting of Object.entries(SETTINGS)) await git.run(['config', ...setting]);
  await git.run(['add', '--all', '--force']);
  await git.run(['commit', '--message', 'Start the site']);
  return root;
}
