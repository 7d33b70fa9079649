import assert from 'node:assert/strict';
import { uriOf, useServer } from '../client';
import { at, PLAN, SAVED_AS, swap, TEAM } from '../plans';

describe('navigation over the protocol', () => {
  const server = useServer();

  /** Each place as its line, with the range in «». */
  async function places(marked, method, params?) {
    const file = await server.plan(marked);
    return (await file.ask(method, params)).map(({ range }) => {
      const { line } = range.start;
      const before = file.textAt({ start: { line, character: 0 }, end: range.start });
      const after = file.textAt({ start: range.end, end: { line, character: 999 } });
      return `${before}«${file.textAt(range)}»${after}`.replace('🎉 ', '').trim();
    });
  }

  for (const [form, save] of Object.entries(SAVED_AS)) {
    it(`goes to a definition (${form})`, async () => {
      const byName = swap(PLAN, 'Task 1, Task 2', 'Wire it| into billing');
      for (const marked of [at(PLAN, ', Ta|sk 2'), byName, at(TEAM, '[1, 2|]')]) {
        assert.deepEqual(await places(save(marked), 'definition'), [
          '### Task «2»: Wire it into billing',
        ]);
      }
      assert.deepEqual(await places(save(at(TEAM, "'co|re'")), 'definition'), ['- id: «core»']);
      assert.deepEqual(await places(save(at(PLAN, 'no|ne')), 'definition'), []);
    });

    it(`finds references (${form})`, async () => {
      const find = (marked, includeDeclaration) =>
        places(save(marked), 'references', { context: { includeDeclaration } });
      assert.deepEqual(await find(at(TEAM, 'Task |1:'), true), [
        '### Task «1»: Add the exporter',
        '**depends_on:** Task «1», Task 2',
        'tasks: [«1», 2]',
      ]);
      assert.deepEqual(await find(at(TEAM, 'id: c|ore'), false), ["blocked_by: ['«core»']"]);
    });

    it(`links the paths that exist (${form})`, async () => {
      const file = await server.plan(save(swap(PLAN, '`README.md`', '`README.md`, `../`')));
      const links = await file.ask('documentLink');
      assert.deepEqual(
        links.map(({ range, target }) => [file.textAt(range), target]),
        [
          ['src/billing.ts', `${uriOf(server.repo.path('src/billing.ts'))}#L42`],
          ['README.md', uriOf(server.repo.path('README.md'))],
          ['src/api/routes.ts', uriOf(server.repo.path('src/api/routes.ts'))],
        ],
      );
    });
  }

  it('finds a task inside a range, and a workstream in a block that is not yet valid', async () => {
    const ranged = at(
      swap(PLAN, 'routes.ts`\n\n**depends_on:** none', 'routes.ts`\n\n**depends_on:** Tasks 1-3'),
      'Task |2:',
    );
    assert.deepEqual(
      await places(ranged, 'references', { context: { includeDeclaration: false } }),
      ['**depends_on:** Task 1, Task «2»', '**depends_on:** «Tasks 1-3»'],
    );
    assert.deepEqual(
      await places(at(swap(TEAM, 'mode: team', 'mode: t'), '[d|ocs]'), 'definition'),
      ['- id: «docs»'],
    );
  });

  it("links a workstream's scope", async () => {
    assert.ok((await places(TEAM, 'documentLink')).includes('scope: [«README.md»]'));
  });

  it('outlines tasks, groups and workstreams', async () => {
    const flat = (symbols, indent = '') =>
      symbols.flatMap(({ name, detail, children }) => [
        `${indent}${name} (${detail})`,
        ...flat(children, `${indent}  `),
      ]);
    const outline = async (text) => flat(await (await server.plan(text)).ask('documentSymbol'));
    assert.deepEqual(await outline(TEAM), [
      'Task 1: Add the exporter (tier 1)',
      'Task 2: Wire it into billing (tier 2)',
      'Task 3: Document it (tier 3)',
      'Task 4: Add a route (tier 1)',
      'Execution Mode (team)',
      '  core (wave 1)',
      '  docs (wave 2)',
      '  api (wave 1)',
    ]);
    assert.deepEqual(
      await outline('## Task 1: All\n### Task 1.1: Part\n- [x] Step\n### Task 1.2\n- [ ] Step\n'),
      ['Task 1: All (2 tasks)', '  Task 1.1: Part (done)', '  Task 1.2 (tier 1)'],
    );
  });

  it('hints at inferred edges only, in the lines asked for', async () => {
    const file = await server.plan(PLAN);
    const from = (line) => ({
      range: { start: { line, character: 0 }, end: { line: 99, character: 0 } },
    });
    const [{ position, label }, ...others] = await file.ask('inlayHint', from(0));
    assert.deepEqual(others, []);
    assert.equal(
      file.textAt({ start: { ...position, character: 0 }, end: position }),
      '### Task 2: Wire it into billing',
    );
    assert.equal(label.map(({ value }) => value).join(''), 'after Task 1');
    assert.equal(label[1].tooltip, 'Task 1 creates src/export.ts');
    assert.equal(file.textAt(label[1].location.range), '### Task 1: Add the exporter');
    assert.deepEqual(await file.ask('inlayHint', from(position.line + 1)), []);
  });

  it("puts the run command and the plan's shape in a code lens", async () => {
    const file = await server.plan(PLAN);
    assert.deepEqual(
      (await file.ask('codeLens')).map(({ command }) => command),
      [
        { title: 'Run plan', command: 'planloom.runPlan', arguments: [file.uri] },
        {
          title: '4 tasks in 3 tiers, up to 2 at once',
          command: 'planloom.showGraph',
          arguments: [file.uri],
        },
      ],
    );
    const [lens] = await (await server.plan(swap(PLAN, 'none', 'Task 9'))).ask('codeLens');
    assert.equal(lens.command.title, 'Run plan (1 error to fix first)');
  });
});
