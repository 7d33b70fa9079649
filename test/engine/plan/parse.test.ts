import assert from 'node:assert/strict';
import fc from 'fast-check';
import { applyEdits, slice } from '../../../src/engine/base/text';
import { looksLikePlan } from '../../../src/engine/plan/detect';
import { parsePlan } from '../../../src/engine/plan/parse';
import { tickSteps, withoutTicks } from '../../../src/engine/plan/tick';
import { arbitraryText as texts, PIECES } from './arbitrary-text';
import { lines, spansIn } from './read/reading';

const RUNS = 2000;

describe('any text', () => {
  it('is read, with every range inside it', () => {
    const property = fc.property(texts, (text) => {
      const plan = parsePlan(text);
      const edits = plan.diagnostics.flatMap(({ fixes }) => fixes());
      for (const { start, end } of spansIn([plan, edits]))
        assert.ok(0 <= start && start <= end && end <= text.length);
      for (const { id, idSpan, heading, body } of plan.tasks) {
        if (idSpan.end > idSpan.start) assert.equal(slice(text, idSpan), id);
        assert.ok(
          body.start <= heading.start && idSpan.end <= heading.end && heading.end <= body.end,
        );
      }
      if (plan.isPlan || plan.tasks.length > 0) assert.equal(plan.isPlan, looksLikePlan(text));
    });
    fc.assert(property, { seed: 1, numRuns: RUNS });
  });

  it('keeps its tasks and loses a warning when a fence is fixed', () => {
    const property = fc.property(texts, (text) => {
      const { diagnostics, tasks } = parsePlan(text);
      const fences = diagnostics.filter(({ code }) => code === 'broken-fence');
      for (const fix of fences.flatMap(({ fixes }) => fixes())) {
        const mended = parsePlan(applyEdits(text, fix.edits));
        assert.ok(mended.diagnostics.length < diagnostics.length);
        assert.equal(mended.tasks.length, tasks.length);
      }
    });
    fc.assert(property, { seed: 2, numRuns: RUNS });
  });

  it('changes only in its boxes when ticked', () => {
    const property = fc.property(texts, (text) => {
      const ticked = tickSteps(
        text,
        parsePlan(text).tasks.map(({ id }) => id),
      );
      // A heading with no box gains a mark at its end.
      const blanked = (each) => withoutTicks(each).replace(/ +$/gm, '');
      assert.equal(blanked(ticked), blanked(text));
      assert.ok(parsePlan(ticked).tasks.every(({ steps, done }) => done || steps.length === 0));
    });
    fc.assert(property, { seed: 3, numRuns: RUNS });
  });

  it('is read however often one piece repeats', () => {
    for (const lead of [
      '',
      '## Task 1: A\n**Files:** ',
      '## Task 1: A\ndepends_on: ',
      '- [ ] T001 ',
    ]) {
      for (const piece of PIECES)
        assert.ok(parsePlan(lead + piece.repeat(1500)).tasks.length <= 5000);
    }
  });
});

describe('limits', () => {
  const tasks = (count, body = '') =>
    Array.from({ length: count }, (_, index) => `## Task ${index}: A\n${body}\n`).join('');
  const refusal = (text) => {
    const plan = parsePlan(text);
    assert.deepEqual([plan.tasks, plan.diagnostics.map(({ code }) => code)], [[], ['too-large']]);
    return `${slice(text, plan.diagnostics[0].span)} | ${plan.diagnostics[0].message}`;
  };
  const creating = (path) => lines('## Task 1: A', `**Files:** \`${path}\``);

  it('reads 5,000 tasks and refuses one more', () => {
    assert.equal(parsePlan(tasks(5000)).tasks.length, 5000);
    assert.match(refusal(tasks(5001)), /^## Task 5000: A \| .*more than 5,000 tasks/);
    assert.match(refusal('- [ ] T001 A\n'.repeat(5001)), /more than 5,000 tasks/);
  });

  it('reads 16 MB and refuses one byte more', () => {
    const text = tasks(1).padEnd(16 * 1024 * 1024, 'x');
    assert.equal(parsePlan(text).tasks.length, 1);
    assert.match(refusal(`${text.slice(0, -1)}é`), /larger than 16 MB/);
  });

  it('says nothing of a huge document that is no plan', () => {
    assert.equal(parsePlan('x'.repeat(17 * 1024 * 1024)).isPlan, false);
  });

  it('expands braces up to 1,000 paths, and refuses more', () => {
    assert.equal(parsePlan(creating('{1..500}.{c,h}')).tasks[0].files.length, 1000);
    for (const path of [
      '{a,b}'.repeat(60),
      '{1..999999999999}.ts',
      '{a..z}'.repeat(9),
      '{{a,b},c,d}'.repeat(6),
      '{1..1e99}',
    ]) {
      assert.ok(refusal(creating(path)).startsWith(`${path} | These braces`), path);
    }
  });

  it('refuses short lines that add up to millions of entries', () => {
    assert.match(refusal(tasks(5000, 'depends_on: all previous tasks')), /500,000/);
    assert.match(refusal(tasks(1, `depends_on: ${'1-4999,'.repeat(500)}`)), /500,000/);
  });
});
