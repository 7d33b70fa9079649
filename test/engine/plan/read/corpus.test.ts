import assert from 'node:assert/strict';
import { positionsIn } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { corpusPlans, describeCorpus, readCorpus } from '../../../support/corpus';
import { lines, readingOf, SPELLINGS } from './reading';

describeCorpus('reading the corpus', () => {
  it('finds exactly the labelled tasks of each plan', () => {
    for (const [name, expected] of Object.entries(JSON.parse(readCorpus('expected.json')))) {
      const { text, tasks, isPlan } = parsePlan(readCorpus(name));
      const position = positionsIn(text);
      const found = tasks.map(({ id, heading }) => ({ id, line: position(heading.start).line }));
      assert.deepEqual({ name, isPlan, tasks: found }, { name, isPlan: true, ...expected });
    }
  });

  it('reads the same, at the same places, however a plan is saved or typed', () => {
    for (const { name, text } of corpusPlans()) {
      const reading = readingOf(parsePlan(text));
      for (const [way, respell] of Object.entries(SPELLINGS)) {
        const found = readingOf(parsePlan(respell(text)));
        assert.deepEqual([name, way, found], [name, way, reading]);
      }
    }
  });

  it('reads each labelled Files line', () => {
    for (const expected of JSON.parse(readCorpus('forms.json')).files) {
      const { line } = expected;
      const label = line.startsWith('- ') ? '**Files:**' : '';
      const [{ files, filesList }] = parsePlan(lines('## Task 1: A', label, line)).tasks;
      const paths = (read) =>
        files.filter(({ action }) => (action === 'read') === read).map(({ path }) => path);
      assert.deepEqual({ line, writes: paths(false), reads: paths(true) }, expected);
      assert.ok(filesList, line);
    }
  });

  it('reads each labelled dependency line', () => {
    for (const { line, ids } of JSON.parse(readCorpus('forms.json')).depends) {
      const needed = ids.map((id) => `## Task ${id}: Needed`);
      const { annotations } = parsePlan(lines(...needed, '## Task 99: A', line)).tasks.at(-1);
      const found = annotations.map(({ references }) => references.map(({ id }) => id));
      assert.deepEqual({ line, found }, { line, found: [ids] });
    }
  });

  for (const kind of ['speckit', 'kiro'] as const) {
    it(`finds every numbered box of each ${kind} file, and its tick`, () => {
      for (const { name, text } of corpusPlans(kind)) {
        const boxes = [...text.matchAll(/^ *- \[(.)\]\*? \**(T\d+[a-z]?|\d+(?:\.\d+)?)/gm)];
        const leaves = boxes.filter(
          (box) => !boxes.some((other) => other[2].startsWith(`${box[2]}.`)),
        );
        const { format, isPlan, tasks, groups } = parsePlan(text);
        assert.deepEqual(
          [name, format, isPlan, groups.length, tasks.map(({ id, done }) => [id, done])],
          [
            name,
            kind,
            true,
            boxes.length - leaves.length,
            leaves.map(([, mark, id]) => [id, /x/i.test(mark)]),
          ],
        );
      }
    });
  }
});
