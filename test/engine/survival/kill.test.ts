import { hangUpAndWait, killAndResume, trialOf } from './kill';
import { seedsIn } from './rig';

describe('a run whose engine is killed (POSIX)', function () {
  this.timeout(300_000);
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  // `PLANLOOM_KILL_SEEDS=1-200` is the whole set.
  for (const seed of seedsIn(process.env.PLANLOOM_KILL_SEEDS ?? '1-7')) {
    const { name, where } = trialOf(seed);
    it(`resumes to the same result, and runs no agent twice: seed ${seed}, ${name}, ${where}`, () =>
      killAndResume(seed));
  }

  for (const seed of seedsIn(process.env.PLANLOOM_KILL_SEEDS ?? '3-4')) {
    const { name, where } = trialOf(seed);
    it(`is handed over on a hang-up, to the same result: seed ${seed}, ${name}, ${where}`, () =>
      hangUpAndWait(seed));
  }
});
