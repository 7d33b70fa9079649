import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Git } from '../../../src/engine/git/git';
import { replay } from '../../../src/engine/git/replay';
import { scratchRepo } from '../../support/repo';

describe('a merge driver', () => {
  const text = (first, last) => `${first}\nb\nc\nd\ne\n${last}\n`;
  let repo, commits;
  before(() => {
    repo = scratchRepo({ file: text('a', 'f'), '.gitattributes': 'file merge=mine\n' });
    commits = Object.entries({
      apart: text('a', 'y'),
      same: text('z', 'y'),
      ours: text('x', 'f'),
    }).reduce((all, [name, file]) => {
      repo.git('checkout', '-q', '--detach', 'main');
      return { ...all, [name]: repo.commit({ file }) };
    }, {});
  });
  async function picked(driver, name) {
    repo.git('reset', '-q', '--hard', commits.ours);
    repo.git('config', 'merge.mine.driver', driver);
    const conflict = await replay(new Git(repo.root), [commits[name]]);
    assert.equal(repo.git('ls-files', '--others'), '');
    return { conflict, file: readFileSync(repo.path('file'), 'utf8') };
  }

  for (const driver of [
    'true',
    'cp %B %A',
    'git merge-file --ours %A %O %B',
    'exit 0 # keep ours',
    `sed 's/.*/  "&",/' %A > %A.new; mv %A.new %A`,
    'sort -r %B -o %A',
    '{ echo "# Generated at 12:30"; cat %B; } > %A',
  ]) {
    it(`cannot drop an edit: ${driver}`, async () => {
      assert.deepEqual(await picked(driver, 'apart'), { conflict: null, file: text('x', 'y') });
      const { conflict, file } = await picked(driver, 'same');
      assert.equal(conflict.stages.length, 3);
      assert.match(file, /^<{7}.*\nx\n={7}\nz\n/);
    });
  }

  it('is used when it combines both sides, and obeyed when it refuses', async () => {
    const union = await picked('git merge-file --union %A %O %B', 'same');
    assert.deepEqual(union, { conflict: null, file: text('x\nz', 'y') });
    assert.ok((await picked('false', 'apart')).conflict);
  });

  it('may reformat a result that has both edits, or replace what both sides changed', async () => {
    const sorted = await picked('git merge-file %A %O %B && sort %A -o %A', 'apart');
    assert.deepEqual(sorted, { conflict: null, file: 'b\nc\nd\ne\nx\ny\n' });
    const summed = await picked(`sed '1s/.*/sum/' %B > %A`, 'same');
    assert.deepEqual(summed, { conflict: null, file: text('sum', 'y') });
  });
});
