import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amendmentLines } from '../../../../src/cli/output/proposal';
import { applyEdits } from '../../../../src/engine/base/text';
import { proposeAmendment } from '../../../../src/engine/run/operations/amend';
import { propose } from '../../../../src/engine/run/operations/propose';
import { withOffer } from '../../../../src/engine/run/proposing/offers';
import { describeProposal } from '../../../../src/engine/run/view/describe-proposal';
import { code } from '../../plan/infer/support';
import { plan, task as written } from '../../plan/plans';
import { planOf, task } from '../support';
import { steerable, untilState } from './support';

const factOf = (proposal, label) =>
  describeProposal(proposal)
    .find((fact) => fact.label === label)
    ?.lines.join(' ');

describe('the gate', () => {
  const CHAIN = plan(
    written(1, 'Create a.js', code('js', 'export const a = 1;')),
    written(2, 'Create b.js', code('js', "import { a } from './a.js';", 'export const b = a;')),
    written(3, 'Create c.js', code('js', "import { b } from './b.js';", 'export const c = b;')),
  );

  it('offers one change that annotates a plan and turns on what helps', async () => {
    const project = steerable(CHAIN, { sh: 'true', planloom: { verify: 'true' } });
    const first = await propose(project.path('plan.md'));
    assert.deepEqual([first.spec.mode, first.speedUp], ['sequential', 1]);
    const [speed, repair] = first.offers;
    assert.deepEqual([speed.id, repair.id], ['speed', 'repair']);
    assert.match(
      speed.detail,
      /be about 3\.0× as fast as one task at a time\..* add about \$0\.2\d/,
    );
    assert.deepEqual(
      speed.settings.map(({ path }) => path[1]),
      ['repair', 'drafts', 'verifySlots'],
    );

    const config = readFileSync(project.path('guardrail.config.yaml'), 'utf8');
    project.write({
      'plan.md': applyEdits(CHAIN, speed.edits),
      'guardrail.config.yaml': withOffer(config, speed),
    });
    const second = await propose(project.path('plan.md'));
    assert.match(factOf(second, 'Time'), /about 3\.0× as fast as one task at a time/);
    assert.match(factOf(second, 'Limits'), /up to 2 more attempts\. .* one last try/);
    assert.doesNotMatch(factOf(first, 'Limits'), /last try/);
    assert.match(factOf(second, 'Drafts'), /^Tasks 2(,| and) 3 can start on drafts/);
    assert.deepEqual(
      second.offers.filter(({ id }) => id !== 'review'),
      [],
    );
  });

  it('expects no repair from more verify slots alone', async () => {
    const tasks = [1, 2].map((id) => task(id, { needs: 'none' }));
    const planloom = { verify: 'true', repair: true, agents: { shell: { estimateUSD: 1 } } };
    const { offers } = await propose(steerable(planOf(...tasks), { planloom }).path('plan.md'));
    assert.deepEqual(offers[0].settings, [{ path: ['planloom', 'verifySlots'], value: 2 }]);
    assert.match(offers[0].detail, /, up from 1\.\d×\. It should cost no more\.$/);
  });

  it('offers no drafts without verify, and no lines that would gain nothing', async () => {
    const { offers } = await propose(steerable(CHAIN, { sh: 'true' }).path('plan.md'));
    assert.deepEqual(
      offers.map(({ id }) => id).filter((id) => id !== 'review'),
      ['repair'],
    );
  });

  it('prices only what is left of a run, and leads an amendment with what changed', async () => {
    const tasks = [1, 2].map((id) => task(id, { needs: 'none' }));
    const project = steerable(planOf(...tasks), {
      planloom: { review: { agent: 'human' }, agents: { shell: { estimateUSD: 0.5 } } },
    });
    const handle = await project.start();
    await Promise.all(['1', '2'].map((id) => untilState(handle, id, 'waiting')));
    project.write({ 'plan.md': planOf(...tasks, task(3, { needs: 'none' })) });
    try {
      const amendment = await proposeAmendment(project.root);
      const { estimateUSD, finished } = amendment.proposal;
      assert.deepEqual([estimateUSD, finished], [0.5, ['1', '2']]);
      const shown = JSON.stringify(amendmentLines(amendment));
      assert.match(shown, /Task 3 is new.*3\.txt.*Estimated at \$0\.50/);
      assert.doesNotMatch(shown, /[12]\.txt|Your checkout/);
    } finally {
      handle.cancel();
      await handle.finished;
    }
  });
});
