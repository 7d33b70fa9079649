import assert from 'node:assert/strict';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { PathIndex } from '../../../src/engine/plan/graph/path-index';
import {
  covers,
  isOutsideRepository,
  normalizePath,
  overlaps,
} from '../../../src/engine/plan/paths';

describe('paths', () => {
  for (const [written, root, normal, outside = false] of [
    ['./src//a.ts', undefined, 'src/a.ts'],
    ['src\\win\\a.ts', undefined, 'src/win/a.ts'],
    ['src/../lib/', undefined, 'lib/'],
    ['./', undefined, '.'],
    ['cafe\u0301.md', undefined, 'caf\u00e9.md'],
    ['/home/me/app/src/a.ts', '/home/me/app', 'src/a.ts'],
    ['/home/me/app', '/home/me/app/', '.'],
    ['c:/Code/App/a.ts', 'C:\\code\\app', 'a.ts'],
    ['/home/me/apple/a.ts', '/home/me/app', '/home/me/apple/a.ts', true],
    ['src/../../a.ts', undefined, '../a.ts', true],
    ['~/.zshrc', undefined, '~/.zshrc', true],
    ['..rc', undefined, '..rc'],
  ]) {
    it(`reads ${written} as ${normal}`, () => {
      assert.equal(normalizePath(written, root), normal);
      assert.equal(isOutsideRepository(normal), outside);
    });
  }

  for (const [a, relation, b] of [
    ['src/', 'covers', 'SRC/a.ts'],
    ['src', 'covers', 'src/**/*.ts'],
    ['.', 'covers', 'a.ts'],
    ['**/*.ts', 'covers', 'src/*.ts'],
    ['src/**', 'covers', 'src/'],
    ['packages/*', 'covers', 'packages/a/index.ts'],
    ['app/[id]/(shop)/*.tsx', 'covers', 'app/[id]/(shop)/page.tsx'],
    ['src/*.ts', 'meets', 'src/a.*'],
    ['**/*.test.ts', 'meets', 'src/api/'],
    ['**/*.test.ts', 'meets', 'src/api'],
    ['src/a', 'misses', 'src/ab.ts'],
    ['app/[id]/*', 'misses', 'app/i/page.tsx'],
    ['src/*.ts', 'misses', 'src/*.css'],
    ['src/*.ts', 'misses', 'src/api/'],
    ['**/*.md', 'misses', 'Makefile'],
    [`${'*a'.repeat(30)}*b`, 'misses', 'a'.repeat(200)],
  ]) {
    it(`${a.slice(0, 30)} ${relation} ${b.slice(0, 30)}`, () => {
      assert.equal(covers(a, b), relation === 'covers');
      assert.equal(overlaps(a, b), relation !== 'misses');
      assert.equal(overlaps(b, a), relation !== 'misses');
    });
  }

  const pathOf = (...names) =>
    fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((s) => s.join('/'));
  const glob = pathOf('a', 'b.ts', '*', '**', '*.ts', 'a?');

  it('covers every file that a glob library matches', () => {
    const property = fc.property(glob, pathOf('a', 'ab', 'b.ts'), (pattern, file) => {
      assert.ok(covers(pattern, file) || !picomatch.isMatch(file, pattern));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('finds through the index exactly the paths that overlap', () => {
    const property = fc.property(fc.array(glob), glob, (paths, wanted) => {
      const index = new PathIndex();
      for (const path of paths) index.add(path, null);
      assert.deepEqual(
        index
          .overlapping(wanted)
          .map(({ path }) => path)
          .sort(),
        paths.filter((path) => overlaps(path, wanted)).sort(),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
