import assert from 'node:assert/strict';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { openRepository } from '../../../src/engine/git/repository';
import { receive, send } from '../../../src/engine/jobs/runners/protocol';
import { WorkTree } from '../../../src/engine/jobs/runners/work';
import { gitIn, scratchFolder, scratchRepo, writeFiles } from '../../support/repo';

/** The same worktree in two repositories, and a function that fetches from one to the other. */
async function twoSides(files, writes = []) {
  const { root } = scratchRepo(files);
  const clone = scratchFolder('clone');
  gitIn(root)(
    'clone',
    '-q',
    '-c',
    'user.name=Agent',
    '-c',
    'user.email=a@planloom.invalid',
    '.',
    clone,
  );
  const [here, there] = await Promise.all(
    [root, clone].map(async (checkout) => {
      const folder = join(scratchFolder(), 'task');
      gitIn(checkout)('worktree', 'add', '-q', '-b', 'task', folder);
      const tree = new WorkTree(await openRepository(checkout), folder, { branch: 'task', writes });
      const read = (path) => readFileSync(join(folder, path), 'utf8');
      return { folder, tree, read, git: gitIn(folder), write: (more) => writeFiles(folder, more) };
    }),
  );
  let since = await here.tree.read();
  async function fetch({ isRecorded = true } = {}) {
    const work = await there.tree.read();
    await here.tree.unpack(work, await there.tree.pack(work, since));
    await here.tree.move(since, work);
    if (isRecorded) since = work;
  }
  return { here, there, fetch };
}

describe('Fetching work from a container', () => {
  it('brings commits, staged and unstaged changes over as they are, also when repeated', async () => {
    const { here, there, fetch } = await twoSides({ a: 'a', 'b/c': 'c', d: 'd', e: 'e' });
    there.git('rm', '-rq', 'a', 'b');
    there.write({ 'a/inside': 'a folder now', b: 'a file now' });
    there.git('add', '-A');
    there.git('commit', '-qm', 'Swap them');
    there.write({ d: 'staged', 'new ü.txt': 'new' });
    there.git('add', 'd');
    there.write({ d: 'and changed again' });
    rmSync(join(there.folder, 'e'));
    await fetch({ isRecorded: false });
    await fetch();
    for (const query of ['status --porcelain=v2 --branch', 'diff', 'diff --cached']) {
      assert.equal(here.git(...query.split(' ')), there.git(...query.split(' ')));
    }
    assert.equal(here.read('new ü.txt'), 'new');
  });

  it('keeps an edit by hand to a file that the agent left alone', async () => {
    const { here, there, fetch } = await twoSides({ mine: 'old', theirs: 'old' });
    here.write({ mine: 'by hand', added: 'by hand' });
    there.write({ theirs: 'by the agent' });
    await fetch();
    assert.deepEqual(['mine', 'added', 'theirs'].map(here.read), [
      'by hand',
      'by hand',
      'by the agent',
    ]);
  });

  it('brings an ignored file only if the task declares it, and the files of a nested repository', async () => {
    const { here, there, fetch } = await twoSides({ '.gitignore': 'out/\nlib/\n' }, [
      'out/wanted',
      'lib/',
    ]);
    there.write({ 'out/wanted': 'yes', 'out/other': 'no', 'app/main.js': 'code' });
    there.write({ 'lib/own.js': 'yes', 'lib/node_modules/other.js': 'no' });
    there.git('init', '-q', 'app');
    await fetch();
    assert.deepEqual(readdirSync(join(here.folder, 'out')), ['wanted']);
    assert.deepEqual(readdirSync(join(here.folder, 'lib')), ['own.js']);
    assert.deepEqual(readdirSync(join(here.folder, 'app')), ['main.js']);
  });

  it("makes no branch that the agent made, and keeps the task's own", async () => {
    const { here, there, fetch } = await twoSides({ a: 'a' });
    there.git('commit', '-q', '--allow-empty', '-m', 'On the task');
    there.git('checkout', '-q', '-b', 'other', 'HEAD~');
    await fetch();
    assert.equal(here.git('for-each-ref', '--format=%(refname:short)'), 'main\ntask');
    assert.equal(here.git('rev-parse', 'task', 'HEAD'), there.git('rev-parse', 'task', 'HEAD'));
  });

  it('follows no link out of the worktree', async function () {
    if (process.platform === 'win32') this.skip();
    const outside = scratchFolder('outside');
    writeFiles(outside, { file: 'safe' });
    const { here, there, fetch } = await twoSides({ 'folder/file': 'tracked' });
    rmSync(join(there.folder, 'folder'), { recursive: true });
    symlinkSync(outside, join(there.folder, 'folder'));
    await fetch({ isRecorded: false });
    await fetch();
    assert.ok(lstatSync(join(here.folder, 'folder')).isSymbolicLink());
    rmSync(join(there.folder, 'folder'));
    there.write({ 'folder/new': 'inside' });
    await fetch();
    assert.equal(here.read('folder/new'), 'inside');
    assert.ok(existsSync(join(outside, 'file')) && !existsSync(join(outside, 'new')));
  });

  it('takes nothing but object ids for the names of work', async () => {
    const { here } = await twoSides({ a: 'a' });
    const work = { ...(await here.tree.read()), head: 'main' };
    await assert.rejects(here.tree.unpack(work, Buffer.alloc(0)), /object ids/);
  });
});

describe('The messages between the engine and a container', () => {
  it('arrive whole however they are split, and one that was cut short is dropped', async () => {
    const sent = [
      [{ type: 'alive' }, Buffer.alloc(0)],
      [{ type: 'log' }, Buffer.from('two\nlines ü\n\0')],
      [{ type: 'error', message: 'é\n' }, Buffer.alloc(0)],
    ];
    const parts = [];
    const stream = new Writable({ write: (part, _, done) => done(void parts.push(part)) });
    for (const [message, body] of [...sent, sent[1]]) send(stream, message, body);
    const bytes = Buffer.concat(parts).subarray(0, -1);
    for (let size = 1; size <= bytes.length; size++) {
      const length = Math.ceil(bytes.length / size);
      const chunks = Array.from({ length }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
      const received = [];
      for await (const each of receive(Readable.from(chunks))) received.push(each);
      assert.deepEqual(received, sent);
    }
  });
});
