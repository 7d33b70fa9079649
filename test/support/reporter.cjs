// Mocha's usual listing, closed by one line of totals that CI reads.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- mocha loads reporters as CommonJS
module.exports = class extends require('mocha').reporters.Spec {
  epilogue() {
    super.epilogue();
    const { passes, failures, pending } = this.stats;
    console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ''}`);
  }
};
