// VS Code calls `run` inside the extension host. The results go back to the mocha outside.
import Mocha from 'mocha';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export async function run() {
  const mocha = new Mocha({ timeout: 120_000, reporter: Mocha.reporters.Base });
  for (const file of JSON.parse(process.env.PLANLOOM_TEST_FILES)) {
    mocha.addFile(join(__dirname, file));
  }
  const results = [];
  const record = (test, more) => results.push({ title: test.fullTitle(), ...more });
  await new Promise((done) =>
    mocha
      .run(done)
      .on('pass', (test) => record(test, {}))
      .on('pending', (test) => record(test, { skipped: true }))
      .on('fail', (test, error) => record(test, { failure: error.stack ?? String(error) })),
  );
  writeFileSync(process.env.PLANLOOM_TEST_RESULTS, JSON.stringify(results));
}
