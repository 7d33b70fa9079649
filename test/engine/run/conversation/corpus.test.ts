import assert from 'node:assert/strict';
import { propose } from '../../../../src/engine/run/operations/propose';
import { corpusPlans, describeCorpus } from '../../../support/corpus';
import { scratchFolder } from '../../../support/repo';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { engineProject } from '../support';

/** The stand-in's own idea of a check, so that the test does not rest on the reader's alone. */
const SOUNDS_LIKE_A_CHECK = /^(?:final )?checkpoint\b|^run (?:all |the |full )*tests?\b/i;

/** It runs nothing of the plan's, and gives no report. It copies in what the test laid out for it. */
const standIn = (layouts) => ({
  command: ['sh', '-ec', `cat > /dev/null; cp -R "${layouts}/$PLANLOOM_TASK_ID/." .`],
});

function layOut(folder, { id, name, writes, isCheck }) {
  mkdirSync(folder);
  if (isCheck || (writes.length === 0 && SOUNDS_LIKE_A_CHECK.test(name))) return;
  const file = join(folder, 'work', `${id}.txt`);
  mkdirSync(dirname(file));
  writeFileSync(file, name);
}

describeCorpus('Spec Kit and Kiro plans, with an agent that changes nothing in checks', () => {
  for (const { name, text } of corpusPlans('speckit', 'kiro')) {
    it(`${name} runs to its end, or to a manual task`, async function () {
      this.timeout(600_000);
      const layouts = scratchFolder('layouts');
      const planloom = { agent: 'stand-in', agents: { 'stand-in': standIn(layouts) } };
      // A finished plan is refused, so every box starts empty.
      const project = engineProject(text.replace(/\[[xX]\]/g, '[ ]'), { config: { planloom } });
      const { spec } = await propose(project.path('plan.md'));
      for (const task of spec.tasks) layOut(join(layouts, task.id), task);
      const { status, halt, tasks } = await project.run();
      const stopped = tasks.filter(({ state }) => state !== 'merged' && state !== 'pending');
      assert.deepEqual(
        stopped.flatMap(({ id, waiting, error }) =>
          waiting?.reason === 'manual' ? [] : `${id}: ${error}`,
        ),
        [],
      );
      assert.equal(halt?.reason ?? status, stopped.length > 0 ? 'waiting' : 'succeeded');
    });
  }
});
