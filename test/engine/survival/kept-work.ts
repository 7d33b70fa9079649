import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** All that the files in the run's worktrees, and every commit of a ref or of a worktree's HEAD, hold. */
function everythingKept({ git, worktrees }) {
  const commits = git('rev-list', '--all').split('\n');
  const inRefs = git('grep', '--text', '-h', '-e', '', ...commits);
  const root = worktrees();
  const entries = existsSync(root)
    ? readdirSync(root, { recursive: true, withFileTypes: true })
    : [];
  const files = entries.filter((entry) => entry.isFile());
  return [inRefs, ...files.map((file) => readFileSync(join(file.parentPath, file.name)))].join(
    '\n',
  );
}

/** Each of these lines, which an agent wrote, is in a worktree or reachable from a ref. */
export function assertKept(repo, lines) {
  const kept = new Set(everythingKept(repo).split('\n'));
  assert.deepEqual(
    lines.filter((line) => !kept.has(line)),
    [],
    'Work was lost.',
  );
}
