import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setLogSink } from '../../../src/engine/base/log';
import { readJob } from '../../../src/engine/jobs/watch';
import { jobsFolder } from '../../../src/engine/run/storage/paths';
import { until } from '../../support/until';
import { awaitSignal, engineProject, giveSignal, planOf, task } from './support';

describe('an engine that lets go of its run', () => {
  afterEach(() => setLogSink(undefined, {}));

  it('reports no error for a turn whose end it can no longer log', async () => {
    const project = engineProject(
      planOf(task(1, { sh: `${giveSignal('started')}; ${awaitSignal('go')}` })),
    );
    const errors = [];
    setLogSink((line, failed) => failed && errors.push(line), {});
    const handle = await project.start();
    await project.signalled('started');
    handle.detach();
    project.signal('go');
    const jobs = jobsFolder(handle.view().folder);
    await until('the turn to end', () =>
      readdirSync(jobs).every((job) => readJob(join(jobs, job)).state === 'ended'),
    );
    assert.deepEqual(errors, []);
  });
});
