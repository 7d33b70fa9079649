// A task can start on work that has not landed: another task's finished commits, or its draft. That
// work goes into the task's base commit, beneath its own, so rebasing the task leaves it behind.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { listOf, tasksLabel } from '../../base/words';
import { changesBetween, pathsOf, readBlob, writeBlob } from '../../git/changes';
import type { Git } from '../../git/git';
import { commitTree, stageEntries, withPrivateIndex } from '../../git/trees';
import { applyDraft, type DraftEdit } from '../../plan/drafts/apply';
import type { Run } from '../context/run';
import type { Base } from '../core/activity';
import { conflictingPaths, problemOf, type TaskState, type Work } from '../core/task';
import type { Uncollected } from './task-worktree';

/** Builds the commit that holds what the base borrows. A draft that no longer applies is left out. */
export function borrow(run: Run, { sha, borrowed }: Base) {
  return withPrivateIndex(run.git, null, async (git) => {
    const drafts: { task_id: string; paths: string[] }[] = [];
    await git.run(['read-tree', sha]);
    for (const {
      task: { task },
      work,
    } of borrowed) {
      if (work) await stageWork(git, work);
      else drafts.push({ task_id: task.id, paths: await stageDraft(git, task.draft ?? []) });
    }
    const message = `Unlanded work or drafts of ${tasksLabel(borrowed.map(({ task }) => task.task.id))}`;
    const commit = { tree: await git.run(['write-tree']), parents: [sha], message, unsigned: true };
    return { base_sha: await commitTree(git, commit), drafts };
  });
}

async function stageWork(git: Git, { base, tip, changed }: Work): Promise<void> {
  if (changed.length === 0) return;
  const input = await git.bytes([
    'diff-tree',
    '-r',
    '--patch',
    '--binary',
    '--no-renames',
    base,
    tip,
  ]);
  const isApplied =
    (await git.ask(['apply', '--cached', '--whitespace=nowarn'], { input })) !== null;
  // If the patch overlaps with other borrowed work, its files are taken whole. The conflict is
  // found when it lands.
  if (!isApplied) await stageEntries(git, await changesBetween(git, base, tip));
}

async function stageDraft(git: Git, edits: DraftEdit[]): Promise<string[]> {
  const paths = unique(pathsOf(edits));
  if (paths.length === 0) return [];
  const listed = await git.list([
    'ls-files',
    '-z',
    '--stage',
    '--',
    ...paths.map((path) => `:(literal)${path}`),
  ]);
  const existing = new Map<string, { mode: string; text: string }>();
  for (const [, mode = '', blob = '', path = ''] of listed.map(
    (line) => /^(\d+) (\w+) \d\t(.*)$/s.exec(line) ?? [],
  )) {
    // A draft writes only plain files, and never replaces a link, a submodule or a folder.
    if (!mode.startsWith('100') || !paths.includes(path)) return [];
    existing.set(path, { mode, text: (await readBlob(git, blob)).toString() });
  }
  const files = [...(applyDraft(edits, (path) => existing.get(path)?.text ?? null) ?? [])];
  const entries = files.map(async ([path, text]) => ({
    path,
    mode: existing.get(path)?.mode ?? '100644',
    sha: await writeBlob(git, Buffer.from(text)),
  }));
  await stageEntries(git, await Promise.all(entries));
  return files.map(([path]) => path);
}

/**
 * The `borrowed` check. Resolving a conflict can keep lines of the old base, which would then land
 * as this task's although their own task never landed them.
 */
export async function findBorrowedLines(
  { git }: Run,
  task: TaskState,
  { folder, base }: Uncollected,
): Promise<string | null> {
  const linesOf = (text: string | null) =>
    new Set(
      text
        ?.split('\n')
        .map((line) => line.trim())
        .filter((line) => /[\p{L}\p{N}]/u.test(line)),
    );
  const linesAt = async (sha: string, path: string) =>
    linesOf(await git.ask(['cat-file', 'blob', `${sha}:${path}`]));
  const conflicting = task.resolving?.conflict ?? problemOf(task, 'conflict');
  const found: string[] = [];
  for (const { from, to } of task.borrowed.filter((borrowed) => borrowed.to !== base)) {
    const changes = await changesBetween(git, from, to);
    // A file that the task renamed takes its lines to another path, where git reports a conflict.
    const renamed = conflicting
      ? conflictingPaths(conflicting).filter((path) => !pathsOf(changes).includes(path))
      : [];
    for (const { path: source } of changes) {
      const [before, lent] = await Promise.all([linesAt(from, source), linesAt(to, source)]);
      for (const path of [source, ...renamed]) {
        const now = linesOf(await readFile(join(folder, path), 'utf8').catch(() => null));
        const suspects = [...lent].filter((line) => now.has(line) && !before.has(line));
        const landed =
          suspects.length > 0
            ? await Promise.all(unique([source, path]).map((file) => linesAt(base, file)))
            : [];
        const line = suspects.find((suspect) => !landed.some((lines) => lines.has(suspect)));
        if (line !== undefined) found.push(`${path} (such as "${line.slice(0, 80)}")`);
      }
    }
  }
  if (found.length === 0) return null;
  return `The task started on a draft, or on another task's unlanded work, and it still has lines of that work which never landed: ${listOf(unique(found))}. Remove them, and keep only this task's own edits. If they are wanted, accept the task.`;
}
