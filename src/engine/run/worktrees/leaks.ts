import { closeSync, openSync, readlinkSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { HIDDEN } from '../../base/secrets';
import { listOf } from '../../base/words';
import {
  ABSENT,
  changesBetween,
  commitsBetween,
  pathsOf,
  readBlob,
  SUBMODULE,
  writeBlob,
  type Entry,
} from '../../git/changes';
import { overlay } from '../../git/trees';
import { statsOf } from '../../git/worktrees';
import type { Run } from '../context/run';
import type { Credential } from '../context/secrets';
import type { Uncollected } from './task-worktree';

/** A file is searched in chunks, which overlap by more than any credential's length. */
const [CHUNK_BYTES, OVERLAP_BYTES] = [16 << 20, 1 << 20];

/** Says where the work holds a credential, and how to take it out. Null if it holds none. */
export async function findCredentials(run: Run, work: Uncollected): Promise<string | null> {
  await run.includedFiles();
  if (run.secrets.credentials().length === 0) return null;
  const { folder, base, head, uncommitted, leftOut } = work;
  const leaksIn = leakFinder(run, base);
  const found: string[] = [];
  const look = async (place: string, content: Buffer) => {
    for (const { label } of await leaksIn(content)) found.push(`${label} (${place})`);
  };

  const commits = head === base ? [] : await commitsBetween(run.git, base, head);
  const committed = commits.flatMap(({ changes }) => changes).filter((c) => !leftOut?.(c.path));
  const objects = [
    ...commits.map(({ sha }) => ({ sha, path: 'a commit message' })),
    ...committed.filter(isBlob),
  ];
  if ((await leaksIn(await readAll(run, objects))).length > 0) {
    for (const object of objects) await look(object.path, await readAll(run, [object]));
  }
  await look('a file name', namesOf(pathsOf(committed)));
  const searchOnDisk = async (paths: string[]) => {
    for (const path of paths) {
      for (const chunk of chunksOf(join(folder, path))) await look(path, chunk);
    }
  };
  // A commit holds only a pointer to a Git LFS file.
  await searchOnDisk(unique(pathsOf(committed)).filter((path) => !uncommitted.includes(path)));
  const isInHistory = found.length > 0;

  await look('a file name', namesOf(uncommitted));
  await searchOnDisk(uncommitted);
  if (found.length === 0) return null;
  const undo = isInHistory ? `Undo the commits with \`git reset --soft ${base}\`. ` : '';
  return `The agent's work holds the value of ${listOf(unique(found))}, so none of it lands. ${undo}Take the value out, and have the code read it when it runs. If it is no secret, accept the task.`;
}

/**
 * Returns a function that says where some commits, or their history beyond the run's branch at `tip`,
 * hold a credential. That function returns null if they hold none.
 */
export function historySearch(run: Run, tip: string) {
  const leaksIn = leakFinder(run, tip);
  return async (commits: string[]): Promise<string | null> => {
    if (run.secrets.credentials().length === 0) return null;
    const input = [...commits, `^${tip}`, `^${run.state.spec.baseSha}`, ''].join('\n');
    const lines = await run.git.list(['rev-list', '--objects', '--stdin'], { input });
    const objects = lines.map((line) => {
      const [sha = '', ...path] = line.split(' ');
      return { sha, path: path.join(' ') };
    });
    if ((await leaksIn(await readAll(run, objects))).length === 0) return null;
    for (const object of objects) {
      const [leak] = await leaksIn(await readAll(run, [object]));
      if (leak) return `${leak.label} (${object.path || 'a file name or a commit message'})`;
    }
    return null;
  };
}

/** Masks the credentials in the files where `tree` differs from `base`, and names those files. */
export async function maskCredentials(run: Run, base: string, tree: string) {
  const { git } = run;
  const leaksIn = leakFinder(run, base);
  const masked: Entry[] = [];
  const changes = run.secrets.credentials().length > 0 ? await changesBetween(git, base, tree) : [];
  for (const change of changes.filter(isBlob)) {
    const content = await readBlob(git, change.sha);
    // Latin-1 maps each byte to one character, so a binary file keeps the rest of its content.
    const values = (await leaksIn(content))
      .flatMap(({ value, bytes }) => [Buffer.from(value), ...(bytes ? [bytes] : [])])
      .map((value) => value.toString('latin1'))
      .sort((a, b) => b.length - a.length);
    if (values.length === 0) continue;
    const text = values.reduce(
      (all, one) => all.replaceAll(one, HIDDEN),
      content.toString('latin1'),
    );
    masked.push({ ...change, sha: await writeBlob(git, Buffer.from(text, 'latin1')) });
  }
  return {
    tree: masked.length > 0 ? await overlay(git, tree, masked) : tree,
    paths: pathsOf(masked),
  };
}

/** A value that the plan or the repository holds already, such as `postgres`, is no leak. */
function leakFinder(run: Run, base: string) {
  const credentials = run.secrets.credentials();
  const known = new Map<string, boolean>();
  const isKnown = async (input: string) =>
    run.planText.toLowerCase().includes(input.toLowerCase()) ||
    (await run.git.ask(['grep', '-qiF', '-f', '-', base, '--'], { input })) !== null;
  return async (content: Buffer): Promise<Credential[]> => {
    const held = credentials.filter(
      ({ value, bytes }) => content.includes(value) || (bytes && content.includes(bytes)),
    );
    for (const { value } of held) if (!known.has(value)) known.set(value, await isKnown(value));
    return held.filter(({ value }) => !known.get(value));
  };
}

const isBlob = ({ mode }: Entry) => mode !== ABSENT && mode !== SUBMODULE;

const namesOf = (paths: string[]) => Buffer.from(paths.join('\0'));

async function readAll({ git }: Run, objects: { sha: string }[]): Promise<Buffer> {
  const input = objects.map(({ sha }) => `${sha}\n`).join('');
  return input ? git.bytes(['cat-file', '--batch'], { input }) : Buffer.alloc(0);
}

function* chunksOf(file: string): Generator<Buffer> {
  const stats = statsOf(file);
  if (stats?.isSymbolicLink()) yield readlinkSync(file, 'buffer');
  if (!stats?.isFile()) return;
  const descriptor = openSync(file, 'r');
  try {
    for (let start = 0; start < stats.size; start += CHUNK_BYTES) {
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES + OVERLAP_BYTES, stats.size - start));
      yield chunk.subarray(0, readSync(descriptor, chunk, 0, chunk.length, start));
    }
  } finally {
    closeSync(descriptor);
  }
}
