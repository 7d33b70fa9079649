import assert from 'node:assert/strict';
import { agreementOf, unticked, withoutDependencies } from '../../../../bench/annotate-measures';
import { checkPlan } from '../../../../src/engine/plan/check';
import { corpusPlans, describeCorpus } from '../../../support/corpus';
import { contextOf } from '../plans';
import { assertSoundlyAnnotated } from './support';

const context = contextOf();
const diagnosticsOf = (text, code) =>
  checkPlan(text, context).diagnostics.filter((each) => each.code === code);

describeCorpus('annotating the corpus', () => {
  it("keeps 95% of the authors' edges, in no more than 168 tiers", () => {
    const { edges, runTiers, methods } = agreementOf(corpusPlans('plans'));
    const { kept, tiers } = methods.annotate;
    assert.ok(kept / edges >= 0.95, `${kept} of ${edges} edges`);
    assert.ok(tiers <= 168 && runTiers / tiers >= 0.8, `${runTiers} tiers to ${tiers}`);
  });

  for (const { name, text } of corpusPlans()) {
    it(`only adds sound lines to ${name}`, () => {
      assertSoundlyAnnotated(text);

      // Once more with every task pending and undeclared, and with the other line ending.
      const bare = withoutDependencies(unticked(text));
      const other = bare.replace(/\r?\n/g, bare.includes('\r\n') ? '\n' : '\r\n');
      const annotated = assertSoundlyAnnotated(other);
      if (annotated.edits.length > 0) {
        assert.deepEqual(diagnosticsOf(annotated.text, 'hidden-dependency'), []);
      }
      for (const { message } of diagnosticsOf(other, 'sequential-plan')) {
        const promised = /run in (\d+) tier/.exec(message)?.[1] ?? annotated.tiersBefore.length;
        assert.equal(Number(promised), annotated.tiersAfter.length);
      }
    });
  }
});
