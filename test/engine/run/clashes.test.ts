import assert from 'node:assert/strict';
import { Git } from '../../../src/engine/git/git';
import { findClash } from '../../../src/engine/run/landing/clashes';
import { scratchRepo } from '../../support/repo';

describe('two entries with one number', () => {
  const CLASHES = {
    'db/migrations/': ['0008_tags.sql', '0008_notes.sql'],
    'prisma/migrations/': ['20250101120000_a/migration.sql', '20250101120000_b/migration.sql'],
    'flyway/db/migration/': ['V1_2__tags.sql', 'V1.2__notes.sql'],
    'docs/adr/': ['0004-use-redis.md', '004-use-kafka.md'],
  };
  const HARMLESS = {
    'next/migrations/': ['0008_tags.sql', '0009_notes.sql'],
    'pair/migrations/': ['0008_tags.up.sql', '0008_tags.down.sql'],
    'dated/migrations/': ['2025_01_01_000000_a.php', '2025_01_01_000000_b.php'],
    'repeats/migrations/': ['0001_a.py', '0001_b.py', '0001_c.py'],
    'chapters/': ['01-intro.md', '01-cover.md'],
  };

  it('clash only in a folder that is numbered in sequence', async () => {
    const files = (pick) =>
      Object.fromEntries(
        Object.entries({ ...CLASHES, ...HARMLESS }).flatMap(([folder, names]) =>
          pick(names).map((name) => [folder + name, name]),
        ),
      );
    const repo = scratchRepo(files((names) => names.slice(0, -1)));
    repo.commit(files((names) => names.slice(-1)));
    const clash = await findClash(new Git(repo.root), 'HEAD^', 'HEAD');
    assert.deepEqual(clash.match(/(?<=^In )[^,]+/gm), Object.keys(CLASHES).sort());
    assert.match(clash, /0008_notes.sql has the same number as 0008_tags.sql/);
  });
});
