// Which test files run, and in what order. Paths are relative to the project, with `/`.
import { readdirSync, statSync } from 'node:fs';
import { posix, relative, sep } from 'node:path';
import { needsOf } from './needs';

/** The suites of `npm run test:quick`, less any that needs an install or is THOROUGH. */
const QUICK = [
  'test/engine/plan/',
  'test/engine/git/',
  'test/extension/',
  'test/server/features/',
  'test/simulation/',
  'test/cli/run.test.ts',
];

/** Pure suites that are slow by design: they read every public plan, or thousands of made-up ones. */
const THOROUGH = /\/(corpus|thorough)\.test\.ts$|^test\/engine\/plan\/(analyze|parse)\.test\.ts$/;

/** The slowest kinds of suite, which start first so that no worker is left alone at the end. */
const SLOWEST_FIRST = [
  'test/vscode/host.test.ts',
  'test/package/',
  'test/platforms/',
  'test/engine/git/oldest.test.ts',
  'test/engine/git/newest.test.ts',
  'test/vscode/',
  'test/agents/',
  'test/engine/survival/',
  'test/simulation/',
  'test/examples/',
  'test/engine/run/',
  'test/cli/',
];

function testsIn(path) {
  if (!statSync(path).isDirectory()) return path.endsWith('.test.ts') ? [path] : [];
  return readdirSync(path)
    .filter((name) => name !== 'node_modules')
    .flatMap((name) => testsIn(posix.join(path, name)));
}

/** The test files at these paths, which are files or folders. Each must hold a test file. */
export function findTests(paths) {
  const files = paths.flatMap((path) => {
    const exists = statSync(path, { throwIfNoEntry: false });
    const found = exists ? testsIn(relative('.', path).replaceAll(sep, '/') || '.') : [];
    if (!found.length) throw new Error(`There is no *.test.ts file at ${path}`);
    return found;
  });
  return [...new Set(files)];
}

export const isQuick = (file) =>
  QUICK.some((start) => file.startsWith(start)) && !THOROUGH.test(file) && !needsOf([file]).length;

/** A fresh clone has no timings, so the kind of suite and then the file's size stand in for them. */
export function longestFirst(files) {
  const rank = (file) => [...SLOWEST_FIRST, ''].findIndex((start) => file.startsWith(start));
  return files.toSorted((a, b) => rank(a) - rank(b) || statSync(b).size - statSync(a).size);
}
