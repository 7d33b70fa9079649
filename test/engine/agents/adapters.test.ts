import assert from 'node:assert/strict';
import { join } from 'node:path';
import { causeOf } from '../../../src/engine/agents/adapters/failures';
import { delayIn } from '../../../src/engine/agents/adapters/reset-time';
import { closingReportIn } from '../../../src/engine/agents/closing-report';
import { isAlive } from '../../../src/engine/platform/process';
import { scratchFolder, writeFiles } from '../../support/repo';
import { agentWork, processIn, run } from './jobs';

/** Prints these events in place of the agent, for what the mock model cannot make the real one do. */
function replay(agent, events, { then = '', job = {}, settings = {} } = {}) {
  const home = scratchFolder('home');
  writeFiles(home, {
    'replay.js': `
      require('fs').writeFileSync('agent', String(process.pid));
      for (const event of ${JSON.stringify(events)}) console.log(JSON.stringify(event));
      ${then}`,
  });
  const command = [process.execPath, join(home, 'replay.js')];
  const env = { CLAUDE_CONFIG_DIR: home, CODEX_HOME: home, GEMINI_CLI_HOME: home };
  return run(agentWork(agent, { settings: { command, ...settings } }), { env, ...job });
}

const HANG = 'setInterval(() => {}, 1000)';
const SUCCESS = { type: 'result', subtype: 'success', result: 'Done.', total_cost_usd: 0.5 };
const streamed = (event) => ({ type: 'stream_event', event });
const reply = (id, model, usage) =>
  streamed({ type: 'message_start', message: { id, model, usage } });

describe('reading a built-in agent', () => {
  it('does not wait for one that lingers after its result', async () => {
    const { end, costUSD, job } = await replay('claude', [SUCCESS], { then: HANG });
    assert.deepEqual([end, costUSD], [{ kind: 'succeeded' }, 0.5]);
    assert.equal(isAlive(await processIn(job, 'agent')), false);
  });

  it('fails one that exits 0 with no result, or not 0 after its result', async () => {
    assert.match((await replay('codex', [])).end.message, /exited without a result/);
    const { end } = await replay('claude', [SUCCESS], { then: 'process.exitCode = 2' });
    assert.match(end.message, /exited with code 2/);
  });

  it('fails on a usage limit that is reported as a success', async () => {
    const text = "You've hit your limit · resets 3pm";
    const { end } = await replay('claude', [
      { type: 'assistant', error: 'rate_limit', message: { content: [{ type: 'text', text }] } },
      { ...SUCCESS, result: text },
    ]);
    assert.equal(end.cause, 'usage-limit');
    assert.ok(end.message.endsWith(text));
  });

  it('does not take an answer about rate limits for one', async () => {
    const { end } = await replay('claude', [
      { ...SUCCESS, result: 'Added a rate limit to /login.' },
    ]);
    assert.equal(end.kind, 'succeeded');
  });

  it("shows an agent's words as its activity, but not its report or its plan", async () => {
    const events = ['Reading the code.', '<plan>\n# Shop\n</plan>', '{"task_status":"done"}'].map(
      (text) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] } }),
    );
    const { activity } = await replay('claude', [...events, SUCCESS]);
    assert.equal(activity, 'Reading the code.');
  });

  it('reads past events that it does not know', async () => {
    const { end } = await replay('claude', [{ type: 'novel' }, { type: 'assistant' }, 7, SUCCESS]);
    assert.equal(end.kind, 'succeeded');
  });

  it('counts cached tokens, and output tokens from the last delta', async () => {
    const usage = {
      input_tokens: 1,
      cache_read_input_tokens: 10,
      cache_creation_input_tokens: 100,
    };
    const { costUSD } = await replay(
      'claude',
      [
        reply('a', 'any', { ...usage, output_tokens: 1 }),
        streamed({ type: 'message_delta', usage: { input_tokens: null, output_tokens: 1000 } }),
      ],
      { settings: { prices: { input: 1e6, cacheRead: 2e6, cacheWrite: 3e6, output: 4e6 } } },
    );
    assert.equal(costUSD, 4321);
  });

  it('keeps the cost of its replies when a crash gives a result of zeros', async () => {
    const crash = { type: 'result', subtype: 'error_during_execution', total_cost_usd: 0 };
    const paid = reply('a', 'claude-sonnet-4-5', { input_tokens: 100_000 });
    const { end, costUSD } = await replay('claude', [paid, crash]);
    assert.deepEqual([end.cause, costUSD.toFixed(2)], ['crash', '0.30']);
  });

  it('takes only the last report at its word, and no object inside or before it', () => {
    const done = '{"task_status":"done"}';
    const statuses = {
      [`{"report":${done}}`]: 'done',
      [`{"task_status":"blocked","parts":[${done}]}`]: 'blocked',
      [`I hoped for ${done}.\n{"task_status":"failed"}`]: undefined,
      [`I hoped for ${done}.\n{"task_status":"blocked","message":"No "key""}`]: undefined,
    };
    for (const [answer, status] of Object.entries(statuses))
      assert.equal(closingReportIn(answer)?.task_status, status, answer);
  });

  it("counts a model with no price as its vendor's most expensive one, but only under a dollar cap", async () => {
    const usage = { input_tokens: 100_000 };
    const events = [reply('a', 'unlisted-model-1', usage), reply('b', 'claude-sonnet-4-5', usage)];
    const settings = { model: 'unlisted-model-1' };
    const { end, costUSD } = await replay('claude', events, {
      then: HANG,
      settings,
      job: { capUSD: 1.7 },
    });
    assert.deepEqual([end, costUSD.toFixed(2)], [{ kind: 'over-cap' }, '1.80']);
    assert.equal((await replay('claude', events, { settings })).costUSD, null);
  });

  it('reads the time of a reset from words, and from a subscription', async () => {
    const delays = {
      'will reset after 2h0m5s.': 7_205_000,
      'Please try again in 1 minute 5 seconds': 65_000,
      'retry in 250ms': 250,
      'try again in 4 different ways': undefined,
    };
    assert.deepEqual(Object.keys(delays).map(delayIn), Object.values(delays));
    const { end, costUSD } = await replay('claude', [
      {
        type: 'rate_limit_event',
        rate_limit_info: { status: 'rejected', resetsAt: 1_900_000_000 },
      },
      { ...SUCCESS, is_error: true, result: 'No more for now', total_cost_usd: 0 },
    ]);
    assert.deepEqual(
      [end.cause, end.resetsAt, costUSD],
      ['usage-limit', '2030-03-17T17:46:40.000Z', 0],
    );
  });

  it('prices the one-hour cache of a subscription at its own rate', async () => {
    const usage = {
      cache_creation_input_tokens: 100_000,
      cache_creation: { ephemeral_1h_input_tokens: 100_000 },
    };
    const { costUSD } = await replay('claude', [reply('a', 'claude-sonnet-4-5', usage)]);
    assert.equal(costUSD.toFixed(3), '0.600');
  });

  it('takes a report only from the final message, and hides secrets in it', async () => {
    const says = (content) => ({ type: 'assistant', message: { content } });
    const text = '```json\n{"task_status":"question","message":"Is it \\u0073ecret-value?"}\n```';
    const result = { ...SUCCESS, result: '' };
    const job = { secrets: ['secret-value'] };
    const last = await replay('claude', [says([{ type: 'text', text }]), result], { job });
    assert.deepEqual(last.report, {
      task_status: 'question',
      message: 'Is it [hidden]?',
      concerns: [],
    });
    const thenWork = says([
      { type: 'text', text },
      { type: 'tool_use', name: 'Bash' },
    ]);
    assert.equal((await replay('claude', [thenWork, result])).report, undefined);
  });

  it('tells errors apart by their words', () => {
    const causes = {
      'Credit balance is too low': 'usage-limit',
      "You've hit your usage limit. Try again at 4:05 PM.": 'usage-limit',
      '[API Error: You have exhausted your daily quota on this model.]': 'usage-limit',
      'You exceeded your current quota. Your quota will reset after 2h0m0s.': 'usage-limit',
      'Rate limit reached for requests. Please try again in 3h20m.': 'usage-limit',
      'Rate limit reached on tokens per min (TPM). Please try again in 1.5s.': 'rate-limit',
      'You exceeded your current quota. Please retry in 34.2s.': 'rate-limit',
      'API Error: Request rejected (429)': 'rate-limit',
      'exceeded retry limit, last status: 429 Too Many Requests': 'rate-limit',
      'API key not valid. Please pass a valid API key.': 'not-logged-in',
      'OAuth token has expired': 'not-logged-in',
      'Please set an Auth method in your settings.json': 'not-logged-in',
      'API Error: 529 Overloaded': 'api-error',
      'Prompt is too long': 'api-error',
      'Context limit reached': 'api-error',
      'Invalid API key · Please run /login': 'not-logged-in',
      'Quota exceeded for metric: example.test/requests_per_minute': 'rate-limit',
      'Check your plan and billing details at https://example.test/account': 'usage-limit',
    };
    for (const [message, cause] of Object.entries(causes)) {
      assert.equal(causeOf({ message, otherwise: 'api-error' }), cause, message);
    }
  });

  it("takes no word of the user's paths, tools or disk for a provider's", () => {
    const crashes = [
      "Error: ENOENT: no such file or directory, open 'src/billing/quota.ts'",
      'Cannot read C:\\shop\\authentication\\rate-limit.ts',
      'Error: EDQUOT: disk quota exceeded, write',
    ];
    for (const message of crashes) {
      assert.equal(causeOf({ message, otherwise: 'crash' }), 'crash', message);
    }
    const denied = { message: 'mcp__billing__refund', otherwise: 'tools-denied' };
    assert.equal(causeOf(denied), 'tools-denied');
  });
});
