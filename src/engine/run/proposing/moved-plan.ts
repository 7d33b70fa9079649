import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from '../../git/git';
import { looksLikePlan } from '../../plan/detect';
import { parsePlan } from '../../plan/parse';
import type { RunSpec } from '../core/spec';

const MARKDOWN = ['--', '*.md', '*.markdown'];

/**
 * Where a run's plan is now, if its file is gone: the one Markdown file, new since the run's base,
 * that has more than half of its tasks by name. Git cannot say, since the plan may be untracked.
 */
export async function movedPlan({ planFile, checkout, baseSha, tasks }: RunSpec) {
  if (existsSync(planFile)) return undefined;
  const git = new Git(checkout);
  const added = await Promise.all([
    git.list(['diff-index', '-z', '--name-only', '--diff-filter=A', baseSha, ...MARKDOWN]),
    git.list(['ls-files', '-z', '--others', '--exclude-standard', ...MARKDOWN]),
  ]);
  const matches = added
    .flat()
    .map((path) => join(checkout, path))
    .filter((file) => {
      if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
      const text = readFileSync(file, 'utf8');
      const names = new Set(
        looksLikePlan(text) ? parsePlan(text).tasks.map(({ name }) => name) : [],
      );
      return tasks.filter(({ name }) => names.has(name)).length > tasks.length / 2;
    });
  return matches.length === 1 ? matches[0] : undefined;
}
