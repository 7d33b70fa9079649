import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import {
  acquireLock,
  firstSlotOf,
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

  it("keeps a dead holder's lock from a new run and from its clean-up, but not from another run's resume", async () => {
    await leaveDeadLock();
    const others = [RUN, { run: 'RUN2', purpose: 'run' }, { run: 'RUN1', purpose: 'gc' }];
    for (const purpose of ['resume', 'gc']) acquireLock(folder, { run: 'RUN2', purpose }).release();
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
    writeFileSync(file, JSON.stringify({ ...dead, host: 'elsewhere', space: 'another' }));
    assert.equal(lockHolder(folder).alive, true);
    assert.throws(() => acquireLock(folder, RESUME), /on elsewhere.*delete .*repo\.lock/);
    assert.throws(() => removeDeadLock(folder), /on elsewhere/);
  });

  it('knows its own machine under another hostname (POSIX)', async function () {
    if (process.platform === 'win32') this.skip();
    const holder = await contender();
    await ask(holder, RUN);
    const renamed = JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), host: 'cafe' });
    writeFileSync(file, renamed);
    assert.throws(() => acquireLock(folder, RESUME), /runs cancel RUN1/);
    holder.kill('SIGKILL');
    await once(holder, 'exit');
    assert.equal(removeDeadLock(folder), true);
    writeFileSync(file, renamed);
    acquireLock(folder, RESUME);
    assert.equal(lockHolder(folder).pid, process.pid);
  });

  it('gives each of ten runs alongside one holder and its own slots, when each asks twice', async () => {
    const twenty = await Promise.all(Array.from({ length: 20 }, contender));
    const runs = Array.from({ length: 10 }, (_, index) => `RUN${index}`);
    for (let round = 0; round < ROUNDS; round++) {
      folder = scratchFolder();
      const at = Date.now() + 40;
      const request = (index) => ({ run: runs[index % 10], purpose: 'resume', alongside: true });
      const answers = await Promise.all(twenty.map((one, index) => ask(one, request(index), at)));
      const winners = answers.flatMap(({ won }, index) => (won ? runs[index % 10] : []));
      assert.deepEqual(winners.sort(), runs);
      assert.equal(new Set(runs.map((run) => firstSlotOf(join(folder, run)))).size, 10);
      assert.equal(readdirSync(folder).length, 10);
    }
  });

  it("keeps a dead run's slots for its resume, while another runs alongside", async () => {
    await leaveDeadLock();
    acquireLock(folder, { run: 'RUN2', purpose: 'run', alongside: true });
    acquireLock(folder, RESUME).release();
    assert.equal(firstSlotOf(join(folder, 'RUN2')), 100);
    for (const request of [RUN, { run: 'RUN2', purpose: 'gc' }]) {
      assert.throws(() => acquireLock(folder, request), /Run RUN2 holds the lock/);
    }
    acquireLock(folder, RESUME);
    assert.equal(firstSlotOf(join(folder, 'RUN1')), 0);
  });

  it('gives up a damaged lock only when forced', () => {
    writeFileSync(file, '');
    assert.throws(() => acquireLock(folder, RESUME), /names no holder.*--force-unlock/);
    assert.equal(removeDeadLock(folder), true);
  });
});
