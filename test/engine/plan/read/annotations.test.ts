import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { lines } from './reading';

const planWith = (line) =>
  lines(
    ...['## Phase 1', '### Task 1: Set up express', '### Task 2: Parse, check and store'],
    ...[
      '## Phase 2',
      '### Task 2b: Write the exporter',
      '### Task 3: Docs',
      '### Task 4: Last',
      line,
    ],
  );

/** The ids and names, or undefined where the line is no annotation. */
function needs(line) {
  const { annotations } = parsePlan(planWith(line)).tasks.at(-1);
  const references = annotations.flatMap((annotation) => annotation.references);
  const written = references.map(({ id, name }) =>
    [id, name && `"${name}"`].filter(Boolean).join(' '),
  );
  return annotations.length > 0 ? written.join(' ') : undefined;
}

describe('dependency lines', () => {
  for (const [line, expected] of [
    ['**depends_on:** Task 1, Task 2', '1 2'],
    ['depends\\_on: [1, "2"]', '1 2'],
    ['`depends_on`: `[1, 2]`', '1 2'],
    ['- __DEPENDS ON__: 1, 2 and 3.', '1 2 3'],
    ['> _Blocked by:_ Task 1 & Task 3', '1 3'],
    ['**Size:** S | **Dependencies:** 1 | **Parallel with:** 2', '1'],
    ['**Depends on:**\n- Task 1\n- Task 3 (docs)', '1 3'],
    ['**Depends on:** Task 1,\nTask 3', '1 3'],
    ['**依赖：** 任务 1、任务 3（文档）', '1 3'],
    ['Depends on: Tasks 1-3', '1 2 2b 3'],
    ['Depends on: Task 1 through Task 2b', '1 2 2b'],
    ['Depends on: T1, #3', '1 3'],
    ['Depends on: [Task 1](#task-1-set-up-2)', '1'],
    ['Depends on: Task 1 (not Task 2, nor `a/3.ts`), Task 3', '1 3'],
    ['Depends on: Task 1 - 3 endpoints come from it', '1'],
    ['Depends on: Task 1; independent of Tasks 2 and 3', '1'],
    ['Depends on: Task 1. Task 3 can follow.', '1'],
    ['Depends on: the schema from Task 2', '2'],
    ['Depends on: all previous tasks', '1 2 2b 3'],
    ['Depends on: Phase 1 complete', '1 2'],
    ['Depends on: Phase 1 Task 2, Phase 1 Task 3, Phase 7 Task 1', '2'],
    ['Depends on: None, except Task 2', '2'],
    ['Depends on: Task 9, 8', '9 8'],
    ['Depends on: Task 2B', '2B'],
    ['depends_on: Task 1: Docs', '1 "Docs"'],
    ['depends_on: Task 1, exportr', '1 "exportr"'],
    ['depends_on: Parse, check and store', '"Parse, check and store"'],
    ['Depends on: docs', '"docs"'],
    ['Depends on: the exporter', '"the exporter"'],
    ['depends_on: none', ''],
    ['depends_on: []', ''],
    ['**Dependencies:** None (can run beside Task 1)', ''],
    ['**Dependencies:** None — Task 1 is unrelated', ''],
    ['**Dependencies:** `express`, `zod` 3, S3', undefined],
    ['**Dependencies:** 3 new packages', undefined],
    ['**Dependencies:** No new packages', undefined],
    ['**Requires:** Node 18, 2', undefined],
    ['Add a `**depends_on:** 1` line.', undefined],
    ['```yaml\ndepends_on: [1]\n```', undefined],
  ]) {
    it(`reads ${JSON.stringify(line)}`, () => assert.equal(needs(line), expected));
  }

  it('ranges the line, its value, each reference and each written id', () => {
    const text = planWith('- **depends_on:** Tasks 1-2b, Task 3 (why)  ');
    const [{ span, value, references }] = parsePlan(text).tasks.at(-1).annotations;
    assert.equal(slice(text, span), '**depends_on:** Tasks 1-2b, Task 3 (why)');
    assert.equal(slice(text, value), 'Tasks 1-2b, Task 3 (why)');
    assert.deepEqual(
      references.map((each) => [slice(text, each.span), each.idSpan && slice(text, each.idSpan)]),
      [
        ['Tasks 1-2b', '1'],
        ['Tasks 1-2b', undefined],
        ['Tasks 1-2b', '2b'],
        ['Task 3', '3'],
      ],
    );
  });
});
