import assert from 'node:assert/strict';
import { isError } from '../../../../src/engine/base/diagnostic';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { plainText } from '../../../../src/engine/plan/read/vocabulary';
import { tickSteps } from '../../../../src/engine/plan/tick';
import { describeCorpus, readCorpus } from '../../../support/corpus';
import { check } from '../plans';

describeCorpus("other tools' plans in the corpus", () => {
  const labelled = JSON.parse(readCorpus('formats/expected.json'));
  for (const { file, format, count, first, last, done } of labelled) {
    it(`reads and ticks ${file}`, () => {
      const text = readCorpus(`formats/${file}`);
      const plan = parsePlan(text);
      // A label gives only the first line of a name that is wrapped.
      const starts = (task, name) =>
        task?.name.replaceAll('`', '').slice(0, plainText(name).length);
      const finished = (read) => read.tasks.filter((task) => task.done).length;
      assert.deepEqual(
        [
          plan.format,
          plan.tasks.length,
          starts(plan.tasks[0], first),
          starts(plan.tasks.at(-1), last),
          finished(plan),
        ],
        [format, count, plainText(first), plainText(last), done],
      );
      assert.deepEqual(check(text).diagnostics.filter(isError), []);
      const ticked = parsePlan(
        tickSteps(
          text,
          plan.tasks.map(({ id }) => id),
        ),
      );
      assert.equal(finished(ticked), format === 'gsd' ? 0 : count);
    });
  }
});
