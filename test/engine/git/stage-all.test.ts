import assert from 'node:assert/strict';
import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { stageAll, statusOf } from '../../../src/engine/git/changes';
import { Git } from '../../../src/engine/git/git';
import { scratchRepo } from '../../support/repo';

const WORK = {
  'new and modified files': ({ write }) =>
    write({ 'a.txt': 'more\n', 'new/é [x].txt': '', 'out.log': 'ignored' }),
  'a file that was staged, then changed again': ({ write, git }) => {
    write({ 'a.txt': 'one\n', 'c.txt': 'one\n' });
    git('add', '-A');
    write({ 'c.txt': 'two\n' });
  },
  'a file that is no longer tracked, and now ignored': ({ write, git }) => {
    git('rm', '-q', '--cached', 'a.txt');
    write({ '.gitignore': 'a.txt\n' });
  },
  'a file that became a folder': ({ write, path }) => {
    rmSync(path('a.txt'));
    write({ 'a.txt/inner': '' });
  },
  ...(process.platform === 'linux' && {
    'a new mode': ({ path }) => chmodSync(path('a.txt'), 0o755),
    'a folder that became a link': ({ path }) => {
      rmSync(path('lib'), { recursive: true });
      symlinkSync('elsewhere', path('lib'));
    },
    'a name that is not UTF-8': ({ path }) =>
      writeFileSync(Buffer.concat([Buffer.from(path('caf')), Buffer.from([0xe9])]), ''),
  }),
};

describe('staging from a status gives what `git add --all` gives, for', () => {
  for (const [title, work] of Object.entries(WORK)) {
    it(title, async () => {
      const files = { 'a.txt': 'a\n', 'lib/b.txt': 'b\n', '.gitignore': '*.log\n' };
      const [repo, twin] = [scratchRepo(files), scratchRepo(files)];
      for (const each of [repo, twin]) work(each);
      const git = new Git(repo.root);
      await stageAll(git, await statusOf(git));
      twin.git('add', '--all');
      assert.equal(repo.git('write-tree'), twin.git('write-tree'));
    });
  }
});
