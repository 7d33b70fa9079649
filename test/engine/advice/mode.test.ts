import assert from 'node:assert/strict';
import { adviseOnMode } from '../../../src/engine/run/operations/advise';
import { block, plan, task, team } from '../plan/plans';
import { answering } from './support';

const TEAM = plan(
  task(1, 'Create api/a.ts'),
  task(2, 'Create web/b.ts'),
  team(['api', 'scope: [api/, lib/]'], ['web', 'scope: [web/]']),
);
const review = (answer, text = TEAM) => adviseOnMode(answering(answer, text).request);

describe("an agent's critique", () => {
  it('is shown the workstreams, and only its sound scope changes are kept', async () => {
    const reason = 'Both need it.';
    const scopes = [
      { workstream: 'api', add: ['./package.json', '../x', 'api/c.ts'], remove: 'lib/', reason },
      { workstream: 'web', remove: ['docs/'], reason },
      { workstream: 'db', add: ['db/'], reason },
      { workstream: 'web', add: ['ui/'] },
    ];
    const answer = { verdict: 'go-solo', summary: 'Too\nsmall.', reasons: ['Short.', {}], scopes };
    const { request, reported } = answering(answer, TEAM);
    assert.deepEqual(await adviseOnMode(request), {
      verdict: 'go-solo',
      summary: 'Too small.',
      reasons: ['Short.'],
      scopes: [{ workstream: 'api', add: ['package.json'], remove: ['lib/'], reason }],
      rejected: [
        'Including ../x in the scope of api: it is outside the repository.',
        'Including api/c.ts in the scope of api: it is there already.',
        'No longer including docs/ in the scope of web: it is not there.',
        'Scope change 3: there is no workstream db.',
        'Scope change 4: it lacks a workstream or a reason.',
      ],
      costUSD: null,
    });
    assert.match(reported(), /Workstream {"id":"web","scope":\["web\/"\]/);
  });

  it('agrees with a team by telling it to be one', async () => {
    assert.equal((await review({ verdict: 'go-team', summary: 'Yes.' })).verdict, 'keep');
  });

  it('fails without a known verdict and a summary', async () => {
    await assert.rejects(review({ verdict: 'maybe', summary: 'Hm.' }), /"verdict" is none of/);
    await assert.rejects(review({ verdict: 'keep' }), /it has no "summary"/);
  });

  it('is refused for a plan that cannot be read', () =>
    assert.rejects(review({}, plan(task(1), block('mode: duo'))), { name: 'Refusal' }));
});
