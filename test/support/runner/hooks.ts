// The hooks that mocha runs around every test file, or once around all when it has no workers.
import './speed-ups';
import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';
import { setCertificatesAside } from '../environment';
import { calls } from './calls';

// The reporter hears of a worker's file only once it has ended, so the worker times it.
const times = process.env.MOCHA_WORKER_ID && process.env.PLANLOOM_TEST_TIMES;
if (times) delete process.env.PLANLOOM_TEST_TIMES;

// A worker takes whichever file is next, so no file may leave its variables to another.
let before;
let startedAt;

const filesOf = ({ suites, tests }) => [...suites, ...tests].map(({ file }) => relative('.', file));

export const mochaHooks = {
  beforeAll() {
    // Not sooner, since a worker that downloads VS Code must have had them when it started.
    setCertificatesAside();
    before = { ...process.env };
    startedAt = performance.now();
    // An agent's sandbox mounts a /dev of its own, which would hide a repository in /dev/shm.
    if (calls(filesOf(this.test.parent), 'offline')) process.env.PLANLOOM_TEST_ON_DISK = '1';
  },
  afterAll() {
    for (const name of Object.keys(process.env)) if (!(name in before)) delete process.env[name];
    Object.assign(process.env, before);
    const [file] = filesOf(this.test.parent);
    const seconds = ((performance.now() - startedAt) / 1000).toFixed(1).padStart(8);
    if (times && file) appendFileSync(times, `${seconds} s  ${file}\n`);
  },
};
