import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { missingRequirements, readReply, reviewDraft } from '../../../src/engine/advice/drafting';
import { parsePlan } from '../../../src/engine/plan/parse';
import { draftPlan } from '../../../src/engine/run/operations/draft-plan';
import { scratchFolder, scratchRepo } from '../../support/repo';
import { block, contextOf, plan, task } from '../plan/plans';
import { lines } from '../plan/read/reading';

const sound = (id, needs, ...more) =>
  task(id, `Create ${id}.ts`, `> ${needs}`, '**check:** `true`', ...more);
const GOOD = plan(sound(1, 'none'), sound(2, 'none', '```ts\nexport {};\n```'));
const BROKEN = GOOD.replace('none', 'Task 9');
const QUESTION = '{"task_status": "question", "message": "Which format?"}';

describe("an agent's reply to a request for a plan", () => {
  it('gives the plan, however it is wrapped', () => {
    for (const reply of [
      GOOD.trim(),
      `I put it in <plan> tags.\n<plan>\n${GOOD}</plan>\nDoes that suit you?`,
      `<plan>\n\`\`\`\`markdown\n${GOOD}\`\`\`\`\n</plan>`,
      `Here it is:\n\n\`\`\`markdown\n${GOOD}\`\`\`\n\nThat is all.`,
      `Here it is:\n\n${GOOD}\n{"task_status": "done"}`,
    ])
      assert.deepEqual(readReply(reply), { draft: GOOD, uncovered: [] }, reply);
    assert.deepEqual(readReply(`${GOOD}{"uncovered": ["PDF"]}`), {
      draft: GOOD,
      uncovered: ['PDF'],
    });
  });

  it('gives a question, in JSON or in plain words', () => {
    for (const reply of [`I looked.\n${QUESTION}`, 'Which format?'])
      assert.deepEqual(readReply(reply), { question: 'Which format?' });
  });
});

describe('the review of a draft', () => {
  const adviceOn = (...parts) => reviewDraft(plan(...parts), contextOf()).advice.join('\n');

  it('asks for checks and for a shorter critical path, unless the plan is solo', () => {
    const chain = [sound(1, 'none'), sound(2, '1'), sound(3, '2')];
    assert.match(adviceOn(...chain), /critical path is Task 1 → Task 2 → Task 3/);
    assert.equal(adviceOn(...chain, block('mode: solo')), '');
    assert.equal(adviceOn(sound(1, 'none'), sound(2, '1'), sound(3, '1'), sound(4, '2, 3')), '');
    assert.equal(adviceOn(task(1, 'Create a.ts', '> none')), 'Give Task 1 a check.');
  });

  it('lists the requirements that no task cites or restates', () => {
    const source = lines(
      ...['# Export', 'Invoices are slow. Amounts must keep their currency.', '## Requirements'],
      ...['- FR-1: Download a spreadsheet', '- Exports are emailed weekly', '- [x] Login works'],
      ...['## Out of scope', '- Printing should wait'],
    );
    const drafted = parsePlan(plan(task(1, 'Meets FR-1. Keep the currency of each amount.')));
    assert.deepEqual(missingRequirements(source, drafted), ['Exports are emailed weekly']);
  });
});

/** A repository whose agent gives these replies in turn, at $0.25 each, and then repeats the last. */
function scripted(replies, config = {}, files = {}) {
  const [log, script] = ['prompts', 'replies.json'].map((name) => join(scratchFolder(), name));
  writeFileSync(script, JSON.stringify(replies));
  const program = `const fs = require('fs'), replies = require(${JSON.stringify(script)}), log = ${JSON.stringify(log)};
    fs.appendFileSync(log, JSON.stringify(fs.readFileSync(0, 'utf8')) + '\\n');
    fs.writeFileSync('stray.txt', '');
    console.log('{"cost_usd": 0.25}');
    console.log(replies[fs.readFileSync(log, 'utf8').split('\\n').length - 2] ?? replies.at(-1));`;
  const planloom = {
    agent: 'own',
    agents: { own: { command: [process.execPath, '-e', program] } },
  };
  const repo = scratchRepo({
    'guardrail.config.yaml': JSON.stringify({ ...config, planloom }),
    ...files,
  });
  return {
    ...repo,
    draft: (options) => draftPlan({ cwd: repo.root, idea: 'Export invoices', ...options }),
    read: (path) => readFileSync(repo.path(path), 'utf8'),
    changed: () => repo.git('status', '--porcelain', '-uall'),
    prompts: () =>
      readFileSync(log, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
  };
}

describe('drafting a plan', () => {
  it('takes an answer, fixes an error, and revises the plan as the user has edited it', async () => {
    const revised = GOOD.replace('Part 2', 'Print');
    const repo = scripted([QUESTION, BROKEN, GOOD, revised], {}, { 'plans/old.md': '' });
    const changes = ['Rename the second task'];
    const result = await repo.draft({
      answer: () => 'CSV',
      revise({ file }) {
        if (changes.length > 0)
          repo.write({ [file.slice(repo.root.length + 1)]: `${GOOD}My note.\n` });
        return changes.pop();
      },
    });
    assert.match(repo.changed(), /^\?\? plans\/\d{4}-\d\d-\d\d-a-plan\.md$/);
    assert.equal(readFileSync(result.file, 'utf8'), revised);
    assert.deepEqual([result.rounds, result.costUSD, result.warnings], [4, 1, []]);
    const prompts = repo.prompts();
    assert.match(prompts[1], /Question: Which format\?\nAnswer: CSV/);
    assert.match(prompts[2], /Line 8: There is no Task 9/);
    assert.match(prompts[3], /My note\.[^]*- Rename the second task/);
  });

  it('ends in an error that keeps the last draft, if no draft is valid', async () => {
    const repo = scripted([BROKEN]);
    await assert.rejects(
      repo.draft({ out: 'p.md' }),
      /no valid plan in 4 rounds \(cost: \$1\.00\).*no Task 9.*\nThe last draft is kept in p\.draft\.md/,
    );
    assert.deepEqual([repo.changed(), repo.read('p.draft.md')], ['?? p.draft.md', BROKEN]);
  });

  it('writes a long plan whole, and never the end of one that is too long', async () => {
    const padded = (count) =>
      GOOD.replace('\n', `\n${'A line of the introduction.\n'.repeat(count)}`);
    const long = scripted([padded(15_000)]);
    await long.draft({ out: 'p.md' });
    assert.equal(long.read('p.md'), padded(15_000));
    const endless = scripted([padded(100_000)]);
    await assert.rejects(endless.draft({ out: 'p.md' }), /too long to read, at over 500,000/);
    assert.equal(endless.changed(), '');
  });

  it("counts all rounds against the run's cap, and keeps a valid plan that it cannot improve", async () => {
    const spec = lines('# Export', '- Exports must be emailed weekly');
    const repo = scripted([GOOD], { budgets: { perRunUSD: 0.25 } }, { 'spec.md': spec });
    const { rounds, warnings, uncovered } = await repo.draft({ from: 'spec.md', out: 'p.md' });
    assert.deepEqual(
      [rounds, uncovered, repo.changed()],
      [1, ['Exports must be emailed weekly'], '?? p.md'],
    );
    assert.match(warnings[0], /does not fit the cap/);
    assert.ok(repo.prompts()[0].includes(spec));
  });

  it('refuses before it starts an agent', async () => {
    const repo = scripted([GOOD], {}, { 'p.md': 'Mine.', 'empty.md': '', 'wide.md': 'a\0b\0' });
    for (const [options, message] of [
      [{ out: 'p.md' }, /never overwrites/],
      [{ idea: ' ' }, /Say what to build/],
      [{ from: 'none.md' }, /no such file/],
      [{ from: 'empty.md' }, /is empty/],
      [{ from: 'wide.md' }, /not UTF-8/],
      [{ from: 'https://example.invalid/page' }, /not the address of a GitHub issue/],
      [{ agent: 'shell' }, /cannot draft a plan/],
    ])
      await assert.rejects(repo.draft(options), { name: 'Refusal', message });
    assert.throws(repo.prompts, { code: 'ENOENT' });
  });
});
