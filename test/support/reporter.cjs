// Mocha's usual listing, closed by one line of totals that CI reads.
/* eslint-disable @typescript-eslint/no-require-imports -- mocha loads reporters as CommonJS */
const { existsSync, readFileSync } = require('node:fs');

/** For `npm test -- --slowest N`. The workers' hooks write one line for each file. */
function printSlowest({ PLANLOOM_TEST_TIMES: file, PLANLOOM_TEST_SLOWEST: count }) {
  if (!file || !existsSync(file)) return;
  const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean);
  lines.sort((a, b) => parseFloat(b) - parseFloat(a));
  console.log(`  The slowest files:\n${lines.slice(0, Number(count)).join('\n')}\n`);
}

module.exports = class extends require('mocha').reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    // The full errors come only at the end, which a long run may be slow to reach.
    runner.on('fail', (_test, { message = '' }) =>
      console.log(`      ${message.split('\n', 1)[0]}`),
    );
  }

  epilogue() {
    printSlowest(process.env);
    super.epilogue();
    // On exit, because a file that fails to load can be reported after the end of the run.
    process.once('exit', () => {
      const { passes, failures, pending } = this.stats;
      console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ''}`);
    });
  }
};
