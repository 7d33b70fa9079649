// Mocha's usual listing, closed by one line of totals that CI reads.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- mocha loads reporters as CommonJS
module.exports = class extends require('mocha').reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    // The full errors come only at the end, which a long run may be slow to reach.
    runner.on('fail', (_test, { message = '' }) =>
      console.log(`      ${message.split('\n', 1)[0]}`),
    );
  }

  epilogue() {
    super.epilogue();
    // On exit, because a file that fails to load can be reported after the end of the run.
    process.once('exit', () => {
      const { passes, failures, pending } = this.stats;
      console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ''}`);
    });
  }
};
