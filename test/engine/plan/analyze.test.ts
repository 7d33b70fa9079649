import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { isError, SEVERITIES } from '../../../src/engine/base/diagnostic';
import { applyEdits } from '../../../src/engine/base/text';
import { checkPlan } from '../../../src/engine/plan/check';
import { critiquePlan } from '../../../src/engine/plan/critique/critique-plan';
import { overlaps } from '../../../src/engine/plan/paths';
import { corpusPlans, describeCorpus } from '../../support/corpus';
import { arbitraryPlan, DISK } from './arbitrary-plan';
import { arbitraryText, damagedPlan } from './arbitrary-text';
import { contextOf } from './plans';

const SEED = Number(process.env.SEED ?? 1);
const forPlans = (numRuns, check) =>
  fc.assert(fc.property(arbitraryPlan, check), { seed: SEED, numRuns });
const context = contextOf({ disk: DISK });
const errorsOf = ({ diagnostics }) => diagnostics.filter(isError);
const countOf = (diagnostics, code) => diagnostics.filter((each) => each.code === code).length;

/** Two tasks that are left and write one path never run together, and nothing waits in a circle. */
function assertSound({ tasks, tiers }) {
  const tierOf = new Map(tiers.flatMap((ids, tier) => ids.map((id) => [id, tier])));
  assert.equal(tierOf.size, tasks.length);
  for (const { id, needs } of tasks) {
    for (const need of needs) assert.ok(tierOf.get(need.id) < tierOf.get(id), `${id} > ${need.id}`);
  }
  const pending = tasks
    .filter(({ done }) => !done)
    .sort((a, b) => tierOf.get(a.id) - tierOf.get(b.id));
  const before = new Map();
  for (const task of pending) {
    const held = task.needs.filter(({ id }) => before.has(id));
    const earlier = new Set(held.flatMap(({ id }) => [id, ...before.get(id)]));
    for (const other of pending.filter(({ id }) => before.has(id) && !earlier.has(id))) {
      const shared = task.writes.some((a) => other.writes.some((b) => overlaps(a, b)));
      assert.ok(!shared, `${task.id} runs beside ${other.id}`);
    }
    before.set(task.id, earlier);
  }
}

function assertFixesWork({ plan: { text }, diagnostics }, within, fixedCodes = new Set()) {
  const inside = ({ start, end }) => assert.ok(0 <= start && start <= end && end <= text.length);
  for (const { code, span, message, related, fixes } of diagnostics) {
    [span, ...related.map((each) => each.span)].forEach(inside);
    assert.ok(span.end > span.start || text.trim() === '', message);
    for (const { title, edits } of fixes()) {
      edits.forEach((edit) => inside(edit.span));
      const result = applyEdits(text, edits);
      const after = checkPlan(result, within).diagnostics;
      const same = (each) => each.code === code && each.message === message;
      const what = `${message}\n${title}\n${result}`;
      assert.ok(
        after.filter(same).length < diagnostics.filter(same).length ||
          (code === 'duplicate-task' && countOf(after, code) < countOf(diagnostics, code)),
        what,
      );
      // An unreadable block, or a task behind a repeated id or a fence, has errors of its own in store.
      if (!['mode-schema', 'duplicate-task', 'broken-fence'].includes(code)) {
        for (const error of after.filter(isError)) {
          assert.ok(countOf(after, error.code) <= countOf(diagnostics, error.code), what);
        }
      }
      if (text.includes('\r\n') && !/(?<!\r)\n|\r(?!\n)/.test(text))
        assert.doesNotMatch(result, /[^\r]\n|\r[^\n]/, what);
      fixedCodes.add(code);
    }
  }
}

function assertSwitchesWork(analysis, within) {
  const { toSolo, toTeam } = critiquePlan(analysis, within);
  assert.equal(toSolo === null, analysis.graph.mode === 'solo');
  for (const [mode, fix] of Object.entries({ solo: toSolo, team: toTeam })) {
    if (!fix) continue;
    const switched = checkPlan(applyEdits(analysis.plan.text, fix.edits), within);
    assert.deepEqual([switched.graph.mode, errorsOf(switched)], [mode, []]);
    assertSound(switched.graph);
  }
}

describe(`the analysis of any plan (seed ${SEED})`, () => {
  it('gives a graph with no cycle, in which no two tasks write one path together', () => {
    forPlans(1000, (text) => assertSound(checkPlan(text, context).graph));
  });

  it('keeps ranges in the document, and offers fixes that remove their diagnostic and add no error', () => {
    const fixedCodes = new Set();
    forPlans(300, (text) => assertFixesWork(checkPlan(text, context), context, fixedCodes));
    const unfixable =
      /^(no-|too-|modify-|path-|broken-|unread-|mode-syntax|guessed-|unknown-scope|unknown-agent|lands-with|config-|plan-syntax|cancelled-|outside-)/;
    const fixable = Object.keys(SEVERITIES).filter((code) => !unfixable.test(code));
    assert.deepEqual([...fixedCodes].sort(), fixable.sort());
  });

  for (const [name, texts] of Object.entries({
    'damaged plans': damagedPlan,
    scraps: arbitraryText,
  })) {
    it(`does all that for ${name} too`, () => {
      const property = fc.property(texts, (text) => {
        const analysis = checkPlan(text, context);
        assertSound(analysis.graph);
        assertFixesWork(analysis, context);
      });
      fc.assert(property, { seed: SEED, numRuns: 400 });
    });
  }

  it('switches a valid plan to a valid solo or team plan', () => {
    forPlans(1000, (text) => {
      const analysis = checkPlan(text, context);
      if (errorsOf(analysis).length === 0) assertSwitchesWork(analysis, context);
    });
  });
});

describeCorpus('the analysis of real plans', () => {
  const within = contextOf();
  const analyses = () =>
    corpusPlans('plans', 'speckit', 'kiro').map(({ text }) => checkPlan(text, within));

  it('gives sound graphs, and fixes and switches that work', () => {
    for (const analysis of analyses()) {
      assertSound(analysis.graph);
      assertFixesWork(analysis, within);
      if (errorsOf(analysis).length === 0) assertSwitchesWork(analysis, within);
    }
  });
});

describe('the list of diagnostics', () => {
  it('has a heading for each code, which is where the editor links to', () => {
    const page = readFileSync('docs/diagnostics.md', 'utf8');
    const headings = [...page.matchAll(/^### (.*)/gm)].map(([, code]) => code);
    assert.deepEqual(headings.sort(), Object.keys(SEVERITIES).sort());
  });
});
