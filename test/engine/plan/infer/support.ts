import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { analyzePlan } from '../../../../src/engine/plan/analyze';
import { annotatePlan } from '../../../../src/engine/plan/infer/annotate';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { contextOf, plan, task } from '../plans';

export const FREE = 'none (uses nothing from above)';

export const code = (language, ...lines) => ['```' + language, ...lines, '```'].join('\n');

/** A task that shows its code, so that it is never in doubt, and only a signal gives it an edge. */
export const shown = (heading, ...lines) => task(heading, ...lines, code('ts', 'go();'));

/** By task id, what its `depends_on` line says. */
export const linesIn = (text) =>
  Object.fromEntries(
    parsePlan(text).tasks.flatMap(({ id, annotations }) =>
      annotations.map(({ value }) => [id, slice(text, value)]),
    ),
  );

export const inferred = (text, options) => linesIn(annotatePlan(text, contextOf(options)).text);

/** Each case is its title, the plan's sections, the last task's line, and any files on disk. */
export function signal(title, cases) {
  describe(title, () => {
    for (const [what, sections, line, texts] of cases) {
      it(what, () => {
        const text = plan(...sections);
        const last = [...text.matchAll(/^### Task (\S+):/gm)].at(-1)[1];
        assert.equal(inferred(text, { texts })[last], line);
        assert.equal(inferred(text.replaceAll('\n', '\r\n'), { texts })[last], line);
      });
    }
  });
}

/** Two tasks that each create a file. The second has these lines too. */
export const pair = (first, second, ...lines) => [
  shown(1, `Create ${first}`),
  shown(2, `Create ${second}`, ...lines),
];

/** Annotates, and holds the result to what is promised of every plan. */
export function assertSoundlyAnnotated(text, context = contextOf()) {
  const annotated = annotatePlan(text, context);
  const [before, after] = [text, annotated.text].map((t) => analyzePlan(parsePlan(t), context));
  assertOnlyAddsLines(text, annotated.text);

  const tasksOf = ({ plan }) =>
    plan.tasks.map(({ id, name, done, files, steps, codeBlocks }) => ({
      id,
      name,
      done,
      files: files.map(({ action, path }) => `${action} ${path}`),
      counts: [steps.length, codeBlocks.length],
    }));
  assert.deepEqual(tasksOf(after), tasksOf(before));

  const declaredIn = ({ plan }, index) => [
    plan.tasks[index].annotations.map(({ span }) => slice(plan.text, span)),
    plan.tasks[index].formatNeeds,
  ];
  before.plan.tasks.forEach(({ annotations, formatNeeds }, index) => {
    if (annotations.length === 0 && !formatNeeds) return;
    assert.deepEqual(declaredIn(after, index), declaredIn(before, index));
  });
  const edgesOf = ({ graph }) =>
    graph.tasks.flatMap(({ id, needs }) =>
      needs.filter(({ reason }) => reason === 'declared').map((need) => `${id}>${need.id}`),
    );
  const kept = new Set(edgesOf(after));
  for (const edge of edgesOf(before)) assert.ok(kept.has(edge), `${edge} was lost`);

  for (const code of ['cycle', 'unknown-task', 'ambiguous-task', 'name-mismatch']) {
    const countIn = ({ diagnostics }) => diagnostics.filter((each) => each.code === code).length;
    assert.ok(countIn(after) <= countIn(before), `a new ${code}`);
  }
  assert.deepEqual(annotatePlan(annotated.text, context).edits, []);
  return annotated;
}

function assertOnlyAddsLines(before, after) {
  const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const old = linesOf(before);
  const endings = new Set(before.match(/\r?\n/g) ?? ['\n']);
  let next = 0;
  for (const line of linesOf(after)) {
    // A last line with no ending gains one when a line is added below it.
    if (line === old[next] || line.replace(/\r?\n$/, '') === old[next]) next++;
    else {
      assert.match(line, /^(\s*(- )?\*\*depends_on:\*\* [^\r\n]+)?(\r?\n)?$/);
      for (const ending of line.match(/\r?\n/g) ?? []) assert.ok(endings.has(ending));
    }
  }
  assert.equal(next, old.length, `line ${next + 1} was changed`);
}
