import assert from 'node:assert/strict';
import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../../package.json';
import { listRuns, showRun } from '../../../src/engine/run/operations/runs';
import { readState } from '../../../src/engine/run/storage/journal';
import { observe } from '../../../src/engine/run/view/observe';
import { statesOf } from '../../cli/support';
import { assertValidEvents } from '../../support/events';
import { writeFiles } from '../../support/repo';
import { eventsOf } from '../run/support';
import { KEPT_RUNS, restored } from './kept-runs';

/** This release's halted run. The tests in `released-runs.test.ts` resume it. */
function halted(release = version) {
  const stage = restored(release, 'failed');
  return { ...stage, folder: stage.folder(), run: stage.shown.run };
}

describe('a run that a release left behind', () => {
  for (const release of readdirSync(KEPT_RUNS)) {
    it(`opens: ${release}`, async () => {
      const { root, run, git } = halted(release);
      const [view] = await listRuns(root);
      assert.deepEqual([view.run, view.halt.reason, view.costUSD], [run, 'failure', 1.5]);
      const states = { 1: 'merged', 2: 'merged', 3: 'failed', 4: 'interrupted', 5: 'pending' };
      assert.deepEqual(statesOf(view), states);
      assert.match(readFileSync(view.tasks[2].log, 'utf8'), /No database/);
      assert.equal(git('show', `${view.savedWork[0].ref}:both`), '2');
      assertValidEvents(eventsOf(view));
    });
  }

  it('opens with the defaults of config keys that it did not store', async () => {
    const { root, folder, log } = halted();
    writeFiles(folder, { 'events.ndjson': log().replace(/"killGraceMs":\d+,/g, '') });
    assert.doesNotMatch(readFileSync(join(folder, 'events.ndjson'), 'utf8'), /killGraceMs/);
    assert.equal((await showRun(root)).spec.config.planloom.killGraceMs, 30_000);
  });

  it('opens with its log cut at any byte', async () => {
    const { root, folder } = halted();
    const log = join(folder, 'events.ndjson');
    const bytes = readFileSync(log);
    const ends = [...bytes.keys()].filter((at) => bytes[at] === 0x0a);
    for (let cut = bytes.length; cut >= 0; cut--) {
      truncateSync(log, cut);
      const state = readState(folder);
      assert.equal(state?.seq ?? 0, ends.filter((end) => end <= cut).length, `cut at ${cut}`);
      if (ends.includes(cut))
        assert.equal(observe(folder, state, { live: false }).status, 'halted');
    }
    await assert.rejects(showRun(root), /did nothing. Run the plan again/);
  });

  it('is refused, with the cause, if a later release wrote it or a line is missing', async () => {
    const { root, folder } = halted();
    const lines = readFileSync(join(folder, 'events.ndjson'), 'utf8').split('\n');
    const rewrite = (next) => writeFiles(folder, { 'events.ndjson': next.join('\n') });
    rewrite(lines.map((line) => line.replace(/"schema_version":\d+/, '"schema_version":99')));
    await assert.rejects(showRun(root), /events.ndjson: A later version of Planloom/);
    rewrite(lines.map((line) => line.replace('"event":"run.halted"', '"event":"run.napped"')));
    await assert.rejects(showRun(root), /events.ndjson: Event \d+ is "run.napped"/);
    rewrite(lines.toSpliced(4, 1));
    await assert.rejects(
      showRun(root),
      /events.ndjson: The log is damaged: event 6 follows event 4/,
    );
  });
});
