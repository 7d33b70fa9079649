import assert from 'node:assert/strict';
import { scratchRepo } from '../../support/repo';
import { uriOf, useServer } from '../client';
import { at, PLAN, SAVED_AS, swap, TEAM } from '../plans';

describe('rename over the protocol', () => {
  const server = useServer();
  async function renamed(marked, newName) {
    const file = await server.plan(marked);
    return file.applied((await file.ask('rename', { newName })).changes[file.uri]);
  }

  it('starts from the id, wherever in a heading or a reference the cursor is', async () => {
    for (const marked of ['Wire |it', ', T|ask 2']) {
      const file = await server.plan(at(PLAN, marked));
      const { range, placeholder } = await file.ask('prepareRename');
      assert.deepEqual([file.textAt(range), placeholder], ['2', '2']);
    }
    assert.equal(await (await server.plan(at(PLAN, 'Exp|ort'))).ask('prepareRename'), null);
  });

  for (const [form, save] of Object.entries(SAVED_AS)) {
    it(`renames a task everywhere (${form})`, async () => {
      const expected = swap(TEAM.replaceAll('Task 2', 'Task 2b'), '[1, 2]', '[1, 2b]');
      assert.equal(await renamed(save(at(TEAM, ', Task |2')), '2b'), save(expected));
    });

    it(`renames a workstream everywhere (${form})`, async () => {
      assert.equal(
        await renamed(save(at(TEAM, 'id: co|re')), 'engine'),
        save(TEAM.replaceAll('core', 'engine')),
      );
    });
  }

  it('spells out a range that holds the task, and leaves other ranges and words alone', async () => {
    const needing = (needs) => at(swap(PLAN, 'Task 1, Task 2', needs), 'Task |2:');
    for (const id of ['7', '2a', 'B']) {
      assert.ok((await renamed(needing('Tasks 1-2'), id)).includes(`** Task 1, Task ${id}\n`));
    }
    assert.match(await renamed(needing('all previous tasks'), '7'), /\*\* all previous tasks\n/);
    const ranged = PLAN.replace(/none\n$/, 'Tasks 1-3\n');
    assert.match(await renamed(at(ranged, 'Task |2:'), '7'), /\*\* Task 1, Task 7, Task 3\n$/);
    assert.match(await renamed(at(ranged, 'Task |4:'), '7'), /\*\* Tasks 1-3\n$/);
    const team = await renamed(at(swap(TEAM, '[1, 2]', '[1-2]'), 'Task |2:'), '7');
    assert.match(team, /tasks: \[Task 1, Task 7\]/);
  });

  it("follows a task into `lands_with` and Kiro's waves", async () => {
    const grouped = swap(PLAN, '** none\n', '** none\n\n**lands_with:** Task 4\n');
    assert.equal(
      await renamed(at(grouped, 'Task |4:'), '5'),
      grouped.replaceAll('Task 4', 'Task 5'),
    );
    const kiro = (id) =>
      `# Implementation Plan\n\n- [ ] 1. Add the store\n  - _Requirements: 1.1_\n- [ ] ${id}. Add the route\n  - _Requirements: 1.2_\n- [ ] 3. Add the page\n  - _Requirements: 1.3_\n\n` +
      `\`\`\`json\n{ "waves": [{ "id": 0, "tasks": ["1", "${id}"] }, { "id": 1, "tasks": ["3"] }] }\n\`\`\`\n`;
    assert.equal(await renamed(at(kiro(2), '] |2.'), '7'), kiro(7));
  });

  it('renames only this heading when two tasks share an id', async () => {
    assert.equal(await renamed(swap(PLAN, 'Task 4:', 'Task |2:'), '4'), PLAN);
  });

  it('refuses a workstream id that YAML would not read as text', async () => {
    await assert.rejects(renamed(at(TEAM, 'id: |api'), 'true'), /would no longer read the same/);
  });

  it('refuses an id that is taken, or that would not be read as one', async () => {
    await assert.rejects(renamed(at(PLAN, 'Task |2:'), '3'), /Another task has the id 3/);
    await assert.rejects(renamed(at(TEAM, 'id: |core'), 'api'), /Another workstream/);
    for (const id of ['', 'second', '2 b', '5\n### Task 6']) {
      await assert.rejects(renamed(at(PLAN, 'Task |2:'), id), /would no longer read the same/);
    }
    await assert.rejects(renamed(at(TEAM, 'id: |docs'), 'a, b'), /would no longer read the same/);
  });

  it("follows the task into the config's `sequential`", async () => {
    const config =
      'planloom:\n  sequential:\n    - { plan: other.md, tasks: [2, 4] }\n    - { plan: ./plan.md, tasks: [2, 4] }\n';
    const repo = scratchRepo({ 'guardrail.config.yaml': config });
    const file = await server.client.open(uriOf(repo.path('plan.md')), at(PLAN, 'Task |4'));
    const { changes } = await file.ask('rename', { newName: '5' });
    const open = await server.client.open(uriOf(repo.path('guardrail.config.yaml')), config);
    assert.equal(open.applied(changes[open.uri]), config.replace(/4\] }\n$/, '5] }\n'));
  });
});
