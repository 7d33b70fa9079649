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
      apart: text('a', 'F'),
      same: text('Z', 'F'),
      ours: text('A', 'f'),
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
  ]) {
    it(`cannot drop an edit: ${driver}`, async () => {
      assert.deepEqual(await picked(driver, 'apart'), { conflict: null, file: text('A', 'F') });
      const { conflict, file } = await picked(driver, 'same');
      assert.equal(conflict.stages.length, 3);
      assert.match(file, /^<{7}.*\nA\n={7}\nZ\n/);
    });
  }

  it('is used when it combines both sides, and obeyed when it refuses', async () => {
    const union = await picked('git merge-file --union %A %O %B', 'same');
    assert.deepEqual(union, { conflict: null, file: text('A\nZ', 'F') });
    assert.ok((await picked('false', 'apart')).conflict);
  });
});
