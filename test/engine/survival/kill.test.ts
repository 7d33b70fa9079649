import { killAndResume, trialOf } from './kill';

/** A range or one seed: `PLANLOOM_KILL_SEEDS=1-200` is the whole set. */
const [first, last = first] = (process.env.PLANLOOM_KILL_SEEDS ?? '1-6').split('-').map(Number);

describe('a run whose engine is killed (POSIX)', () => {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  for (let seed = first; seed <= last; seed++) {
    const { name, where } = trialOf(seed);
    it(`resumes to the same result, and runs no agent twice: seed ${seed}, ${name}, ${where}`, () =>
      killAndResume(seed));
  }
});
