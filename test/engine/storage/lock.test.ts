import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import {
  acquireLock,
  lockHolder,
  lockProblem,
  removeDeadLock,
} from '../../../src/engine/run/storage/lock';
import { scratchFolder } from '../../support/repo';

const RUN = { run: 'RUN1', purpose: 'run' } as const;
const RESUME = { run: 'RUN1', purpose: 'resume' } as const;
const ROUNDS = 10;

describe('the repository lock', () => {
  let script, folder, file;
  const children = [];

  before(() => {
    script = join(scratchFolder(), 'contender.js');
    const entryPoints = [join(__dirname, 'contender.ts')];
    buildSync({ entryPoints, outfile: script, bundle: true, platform: 'node' });
  });
  beforeEach(() => {
    folder = scratchFolder();
    file = join(folder, 'repo.lock');
  });
  afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

  async function contender() {
    const child = fork(script, { execArgv: [] });
    children.push(child);
    await once(child, 'message');
    return child;
  }

  async function ask(child, request, at = 0) {
    child.send({ folder, request, at });
    return (await once(child, 'message'))[0];
  }

  async function leaveDeadLock() {
    const child = await contender();
    await ask(child, RUN);
    child.kill('SIGKILL');
    await once(child, 'exit');
    return readFileSync(file, 'utf8');
  }

  async function race(request, prepare) {
    const twenty = await Promise.all(Array.from({ length: 20 }, contender));
    for (let round = 0; round < ROUNDS; round++) {
      prepare();
      const at = Date.now() + 40;
      const answers = await Promise.all(twenty.map((child) => ask(child, request, at)));
      const winners = twenty.filter((_, index) => answers[index].won).map(({ pid }) => pid);
      assert.deepEqual(winners, [lockHolder(folder).pid]);
      assert.equal(answers.filter(({ error }) => error === 'Refusal').length, 19);
      assert.deepEqual(readdirSync(folder), ['repo.lock']);
    }
  }

  it('goes to one of twenty processes that ask at once', async () => {
    await race(RUN, () => rmSync(file, { force: true }));
  });

  it('passes from a dead holder to one of twenty resumes that ask at once', async () => {
    const dead = await leaveDeadLock();
    await race(RESUME, () => writeFileSync(file, dead));
  });

  it('stays with a paused holder (POSIX)', async function () {
    if (process.platform === 'win32') this.skip();
    const holder = await contender();
    await ask(holder, RUN);
    holder.kill('SIGSTOP');
    assert.throws(() => acquireLock(folder, RESUME), /runs cancel RUN1/);
    assert.throws(() => removeDeadLock(folder), new RegExp(`process ${holder.pid}`));
    assert.equal(lockHolder(folder).pid, holder.pid);
  });

  it('names its holder, and leaves nothing once released', () => {
    const lock = acquireLock(folder, RUN);
    const { run, pid, alive } = lockHolder(folder);
    assert.deepEqual({ run, pid, alive }, { run: 'RUN1', pid: process.pid, alive: true });
    lock.release();
    assert.deepEqual([lockHolder(folder), lockProblem(folder)], [null, null]);
    assert.deepEqual(readdirSync(folder), []);
  });

  it("does not take away the next holder's lock when released twice", () => {
    const first = acquireLock(folder, RUN);
    first.release();
    acquireLock(folder, { run: 'RUN2', purpose: 'run' });
    first.release();
    assert.equal(lockHolder(folder).run, 'RUN2');
  });

  it("keeps a dead holder's lock from all but a resume of its run", async () => {
    await leaveDeadLock();
    const others = [RUN, { run: 'RUN2', purpose: 'resume' }, { run: null, purpose: 'gc' }];
    for (const request of others) {
      assert.throws(() => acquireLock(folder, request), /run resume RUN1.*cleanup --force-unlock/);
    }
    assert.deepEqual([removeDeadLock(folder), removeDeadLock(folder)], [true, false]);
    assert.deepEqual(readdirSync(folder), []);
  });

  it('is still taken over when an earlier resume died while taking it over', async () => {
    const dead = await leaveDeadLock();
    const key = createHash('sha256').update(dead).digest('hex').slice(0, 16);
    writeFileSync(`${file}.claim-${key}-1`, dead);
    acquireLock(folder, RESUME);
    assert.deepEqual(readdirSync(folder), ['repo.lock']);
    assert.equal(lockHolder(folder).pid, process.pid);
  });

  it('counts a holder on another host as alive', async () => {
    const dead = JSON.parse(await leaveDeadLock());
    writeFileSync(file, JSON.stringify({ ...dead, host: 'elsewhere' }));
    assert.equal(lockHolder(folder).alive, true);
    assert.throws(() => acquireLock(folder, RESUME), /on elsewhere.*delete .*repo\.lock/);
    assert.throws(() => removeDeadLock(folder), /on elsewhere/);
  });

  it('gives up a damaged lock only when forced', () => {
    writeFileSync(file, '');
    assert.throws(() => acquireLock(folder, RESUME), /names no holder.*--force-unlock/);
    assert.equal(removeDeadLock(folder), true);
  });
});
