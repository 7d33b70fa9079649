import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from './repository';
import { linkedWorktrees } from './worktrees';

/** The files in which a rebase or a bisection names the branches that it will move or return to. */
const BRANCH_NAMED_IN = {
  'rebase-merge/head-name': 'rebased',
  'rebase-merge/update-refs': 'rebased',
  'rebase-apply/head-name': 'rebased',
  BISECT_START: 'bisected',
};

/** Where a branch is being rebased or bisected. HEAD is detached there, so no ref says so. */
export function busyWith(repository: Repository, branch: string) {
  const main = { folder: repository.home, admin: repository.commonDir };
  for (const { folder, admin } of [main, ...linkedWorktrees(repository)]) {
    for (const [name, how] of Object.entries(BRANCH_NAMED_IN)) {
      const file = join(admin, name);
      const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
      if (lines.includes(branch) || lines.includes(`refs/heads/${branch}`)) return { folder, how };
    }
  }
  return null;
}
