import assert from 'node:assert/strict';
import { useServer } from '../client';
import { PLAN, swap } from '../plans';

describe('problems that lie side by side', () => {
  const server = useServer();

  it('a quick fix offers no task that is listed already', async () => {
    const file = await server.plan(swap(PLAN, 'Task 1, Task 2', 'Task 1, Task 2, Task 9'));
    const [{ range }] = await file.diagnostics((found) => found.length > 0);
    const actions = await file.ask('codeAction', { range, context: { diagnostics: [] } });
    const titles = actions.map(({ title }) => title.replace(/:.*/, ''));
    assert.deepEqual(titles, ['Change to Task 4', 'Remove Task 9']);
  });

  it('one error in the config hides no other', async () => {
    const file = await server.config(
      'concurrency:\n  maxParallelSubagents: 99\nplanloom:\n  agent: cluade\n  agents:\n    mine: { model: a }\n',
    );
    const found = await file.diagnostics();
    assert.deepEqual(
      found.map(({ range }) => file.textAt(range)),
      ['99', 'cluade', 'mine'],
    );
  });
});
