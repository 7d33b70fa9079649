import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../../base/collections';
import { listOf } from '../../../base/words';
import { entriesOf } from '../../../git/worktrees';
import type { Run } from '../../context/run';
import { hashOf } from '../../core/names';

/** The repository's config keys, hooks and own rules. They are hashed: a URL may hold a token. */
export type SettingsState = Record<string, string>;

/** What pushing a branch and using Git LFS write. */
const ROUTINE = /^(branch|lfs)\./;
const LFS_HOOK = /^#!\/bin\/sh\ncommand -v git-lfs /;

const textOf = ({ repository }: Run) => readFileSync(join(repository.commonDir, 'config'), 'utf8');

export async function readSettings(run: Run): Promise<SettingsState> {
  const { commonDir } = run.repository;
  const values: SettingsState = {};
  for (const setting of await run.git.list(['config', '--local', '--list', '-z'])) {
    const [key = ''] = setting.split('\n');
    if (!ROUTINE.test(key)) values[key] = hashOf(values[key], setting);
  }
  const hooks = entriesOf(join(commonDir, 'hooks')).filter((name) => !name.endsWith('.sample'));
  for (const path of ['info/exclude', 'info/attributes', ...hooks.map((name) => `hooks/${name}`)]) {
    const file = join(commonDir, path);
    const text = statSync(file, { throwIfNoEntry: false })?.isFile()
      ? readFileSync(file, 'latin1')
      : '';
    if (text && !LFS_HOOK.test(text)) values[`.git/${path}`] = hashOf(text);
  }
  return values;
}

export async function reportSettings(run: Run, before: SettingsState): Promise<void> {
  const values = await readSettings(run);
  const keys = unique([before, values].flatMap(Object.keys));
  const changed = keys.filter((key) => values[key] !== before[key]);
  if (changed.length > 0) {
    run.note(
      `The repository's hooks or git config changed during the run: ${listOf(changed)}. If you did not do that, an agent or a hook did.`,
    );
  }
}

/** A hook that runs `git init`, set off by an agent's own commit, leaves git unusable in the checkout. */
export async function undoBare(run: Run): Promise<void> {
  const isMain = join(run.state.spec.checkout, '.git') === run.repository.commonDir;
  if (!isMain || !/^\s*bare\s*=\s*true/m.test(textOf(run))) return;
  await run.git.run(['config', '--local', 'core.bare', 'false']);
  run.note(
    'core.bare was turned on during the run, and has been turned off again. A commit hook that runs `git init` does that in a worktree, unless it unsets GIT_DIR.',
  );
}
