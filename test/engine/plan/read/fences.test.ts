import assert from 'node:assert/strict';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { applyEdits, positionsIn } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { FENCE, idsOf, lines } from './reading';

const SOUND = [
  lines(`${FENCE}ts`, 'run();', FENCE),
  lines(FENCE, 'output', FENCE),
  lines(`${FENCE}python`, '# Task 77: a comment', FENCE),
  lines('~~~', '### Task 78: Example', '~~~'),
  lines('````md', '### Task 79: Example', `${FENCE}sh`, FENCE, '````'),
  lines('- [ ] Step', '', `  ${FENCE}sh`, '  ls', `  ${FENCE}`),
  lines(`${FENCE}md`, '### Task 1: Example', FENCE),
];
const NESTED = lines(
  `${FENCE}md`,
  '### Task 80: Example',
  `${FENCE}sh`,
  'ls',
  FENCE,
  '### Task 81: Example',
  FENCE,
);
const UNCLOSED = lines(`${FENCE}ts`, 'run();');
const STRAY = lines(FENCE);

const planOf = (bodies: string[]) =>
  bodies.map((body, index) => `### Task ${index + 1}: Real\n\n${body}\n`).join('');

/** The real tasks that another Markdown parser shows as headings. */
const rendered = (text) => new MarkdownIt().render(text).match(/<h3>Task \d+: Real/g)?.length;

describe('fences', () => {
  it('keeps examples out, and warns of nothing', () => {
    const plan = parsePlan(planOf(SOUND));
    assert.deepEqual([plan.tasks.length, plan.diagnostics], [SOUND.length, []]);
  });

  for (const [kind, body, title] of [
    ['a nested fence', NESTED, 'Lengthen the fence'],
    ['an unclosed fence', UNCLOSED, 'Close the fence'],
    ['a stray mark', STRAY, 'Close the fence'],
    ['a closing mark that is too short', lines('````md', 'text', FENCE), 'Close the fence'],
  ]) {
    it(`recovers the task after ${kind}, and points at the fence`, () => {
      const text = planOf([body, `**Files:** \`a.ts\`\n${SOUND[0]}`, '']);
      const { tasks, diagnostics } = parsePlan(text);
      assert.deepEqual(
        tasks.map(({ id }) => id),
        ['1', '2', '3'],
      );
      assert.equal(tasks[1].files[0].path, 'a.ts');
      assert.deepEqual(
        diagnostics.map(({ code, span, fixes }) => [
          code,
          positionsIn(text)(span.start).line,
          fixes()[0].title,
        ]),
        [['broken-fence', 3, title]],
      );
    });
  }

  it('keeps the steps after an unclosed fence, so the task is not taken for done', () => {
    const [task] = parsePlan(planOf([`- [x] One\n${UNCLOSED}- [ ] Two\n${SOUND[0]}`, ''])).tasks;
    assert.deepEqual(
      [task.done, task.codeBlocks.map(({ code }) => code)],
      [false, ['run();', 'run();']],
    );
  });

  it('recovers a task whose id is taken, when its fence runs to the end', () => {
    assert.deepEqual(idsOf(planOf([UNCLOSED]) + '### Task 1: Again\n'), ['1', '1']);
  });

  it('loses no task to a broken fence, and its fix mends the plan for other tools too', () => {
    const body = fc
      .array(fc.constantFrom(...SOUND), { maxLength: 3 })
      .map((blocks) => blocks.join('\n'));
    const bodies = fc.array(body, { minLength: 2, maxLength: 5 });
    const broken = fc.constantFrom(NESTED, UNCLOSED, STRAY, `${NESTED}\n${NESTED}`);
    const property = fc.property(
      bodies,
      broken,
      fc.nat(),
      fc.constantFrom('\n', '\r\n'),
      (all, fault, at, ending) => {
        const faulty = all.with(at % (all.length - 1), `${all[at % (all.length - 1)]}\n${fault}`);
        const text = planOf(faulty).replaceAll('\n', ending);
        const ids = all.map((_, index) => String(index + 1));
        const { diagnostics } = parsePlan(text);
        assert.deepEqual(idsOf(text), ids);
        assert.equal(diagnostics.length, rendered(text) === all.length ? 0 : 1);
        const mended = applyEdits(text, diagnostics[0]?.fixes()[0].edits ?? []);
        assert.deepEqual(
          [idsOf(mended), parsePlan(mended).diagnostics, rendered(mended)],
          [ids, [], all.length],
        );
        assert.equal(mended.split('\n').length, mended.split(ending).length);
      },
    );
    fc.assert(property, { seed: 4, numRuns: 400 });
  });
});
