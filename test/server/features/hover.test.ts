import assert from 'node:assert/strict';
import MarkdownIt from 'markdown-it';
import { useServer } from '../client';
import { at, PLAN, swap, TEAM } from '../plans';

describe('hover over the protocol', () => {
  const server = useServer();
  const hover = async (marked, kind = 'plan') =>
    (await (await server[kind](marked)).ask('hover'))?.contents.value;

  it('says what a task waits for and why, on its heading and on a reference', async () => {
    const expected = [
      '**Task 2: Wire it into billing** · tier 2 of 3',
      'Waits for:\n- **Task 1: Add the exporter** — Task 1 creates src/export.ts',
      'Needed by: Task 3',
      'Writes: src/billing.ts and src/export.ts',
    ].join('\n\n');
    assert.equal(await hover(at(PLAN, 'Wire |it')), expected);
    assert.equal(await hover(at(PLAN, 'Task 1, Ta|sk 2')), expected);
    assert.match(await hover(at(PLAN, 'Task |4')), /Waits for nothing/);
  });

  it('counts only the tiers that are left, as the lens does', async () => {
    const file = await server.plan(
      at(swap(PLAN, '** none\n', '** none\n\n- [x] Write it\n'), 'Document |it'),
    );
    assert.match((await file.ask('hover')).contents.value, /tier 2 of 2/);
    assert.match((await file.ask('codeLens'))[1].command.title, /in 2 tiers/);
    const outline = await file.ask('documentSymbol');
    assert.deepEqual(
      outline.map(({ detail }) => detail),
      ['done', 'tier 1', 'tier 2', 'tier 1'],
    );
  });

  it("explains a task's own check, and the task that it lands with", async () => {
    const plan = swap(
      PLAN,
      '** none\n',
      '** none\n\n**check:** `npm test`\n\n**lands_with:** Task 4\n',
    );
    assert.match(await hover(at(plan, '**che|ck')), /must pass before this task lands/);
    assert.match(await hover(at(plan, 'lands|_with')), /A later task/);
    assert.match(await hover(at(plan, 'with:** Task |4')), /Task 4: Add a route/);
    assert.match(
      await hover(at(plan, 'Add the |exporter')),
      /Lands with: Task 4.*\n\nMust pass: npm test/,
    );
  });

  it('is silent on prose', async () => {
    assert.equal(await hover(at(PLAN, 'Export in|voices')), undefined);
  });

  it('shows markup in a name as text', async () => {
    const name = '<img src=x> $(bug) https://a.invalid &amp;';
    const html = new MarkdownIt({ html: true, linkify: true }).render(
      await hover(swap(PLAN, 'Add a route', `|${name}`)),
    );
    assert.ok(
      html.includes(
        '<strong>Task 4: &lt;img src=x&gt; $(bug) https://a.invalid &amp;amp;</strong>',
      ),
      html,
    );
  });

  it('describes a workstream, and the keys and values of its block', async () => {
    assert.equal(
      await hover(at(TEAM, '[do|cs]')),
      '**Workstream docs** · wave 2 · in-process\n\nWaits for: core\n\nRuns: Task 3\n\nScope: README.md',
    );
    assert.match(await hover(at(TEAM, 'tasks: [1, |2]')), /Task 2: Wire.*workstream core/);
    for (const marked of ['isol|ation', 'work|tree']) {
      assert.match(
        await hover(at(TEAM, marked)),
        /Takes in-process or worktree\. Default: `in-process`\./,
      );
    }
  });

  it("describes a config key from the schema, and leaves other tools' keys alone", async () => {
    assert.match(
      await hover('concurrency:\n  maxPar|allelSubagents: 9\n', 'config'),
      /^The most agents that run at once.*\n\nTakes a whole number from 1 to 8\. Default: `3`\.$/,
    );
    assert.match(await hover('planloom: { agents: { x: { mo|del: y } } }', 'config'), /The model/);
    assert.equal(await hover('pre|set: go', 'config'), undefined);
  });
});
