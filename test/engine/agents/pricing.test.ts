import assert from 'node:assert/strict';
import { Ledger, loadPricing } from '../../../src/engine/agents/pricing';

const tokens = (input, output = 0, cacheRead = 0) => ({ input, output, cacheRead, cacheWrite: 0 });
const DOLLAR_A_TOKEN = { input: 1e6, output: 1e6 };

describe('pricing', () => {
  it('knows list prices, and does not guess', async () => {
    const price = await loadPricing(undefined);
    assert.equal(price('claude-sonnet-4-5', tokens(100_000, 0, 50_000)).toFixed(4), '0.1650');
    for (const model of ['unlisted-model-1', '']) assert.equal(price(model, tokens(1, 1)), null);
  });

  it('knows the ids of Bedrock and Vertex, and takes no new model for an older one', async () => {
    const price = await loadPricing(undefined);
    const prices = {
      'us.anthropic.claude-sonnet-4-5-20250929-v1:0': '0.330',
      'global.anthropic.claude-sonnet-4-5-20250929-v1:0': '0.300',
      'arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0':
        '0.330',
      'claude-sonnet-4-5@20250929': '0.300',
      'claude-haiku-4-5@20251001': '0.100',
      'claude-opus-4-1@20250805': '1.500',
      'claude-opus-5-9@20290101': undefined,
      'us.anthropic.claude-opus-5-9': undefined,
    };
    for (const [model, usd] of Object.entries(prices))
      assert.equal(price(model, tokens(100_000))?.toFixed(3), usd, model);
  });

  it('bills cached tokens as input unless they have a price, and allows a free model', async () => {
    assert.equal((await loadPricing(DOLLAR_A_TOKEN))('any', tokens(10, 1, 4)), 11);
    assert.equal((await loadPricing({ input: 0, output: 0 }))('any', tokens(10, 1)), 0);
  });

  it('counts a reply once, and adds only the rest of the closing totals', async () => {
    const ledger = new Ledger(await loadPricing(DOLLAR_A_TOKEN));
    ledger.record('a', 'main', tokens(10, 1));
    ledger.record('a', 'main', tokens(10, 5));
    assert.deepEqual(ledger.total(), [15, true]);
    ledger.reconcile(new Map(Object.entries({ main: tokens(12, 5), router: tokens(100) })));
    assert.deepEqual(ledger.total(), [117, true]);
  });

  it('does not count twice a model that the totals call by another name', async () => {
    const ledger = new Ledger(await loadPricing(DOLLAR_A_TOKEN));
    ledger.record('a', 'main-preview', tokens(10));
    ledger.reconcile(new Map([['main', tokens(10)]]));
    assert.deepEqual(ledger.total(), [10, true]);
  });

  it('does not price many short prompts at the rate of one long one', async () => {
    const ledger = new Ledger(await loadPricing(undefined));
    for (const id of 'abc') ledger.record(id, 'gemini-2.5-pro', tokens(100_000));
    ledger.reconcile(new Map([['gemini-2.5-pro', tokens(300_000)]]));
    assert.equal(ledger.total()[0].toFixed(4), '0.3750');
  });
});
