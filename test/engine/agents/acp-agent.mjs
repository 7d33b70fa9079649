// An ACP agent that does as its prompt says, for what the real ones cannot be made to do.
import { writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';

const OPTIONS = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
  kind,
  name: kind,
  optionId: kind,
}));

const has = (flag) => process.argv.includes(flag);

/** It has no category, which the protocol allows. */
const MODELS = {
  id: 'llm',
  name: 'LLM',
  type: 'select',
  currentValue: 'small',
  options: ['small', 'large'].map((value) => ({ value, name: value })),
};

async function prompt({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify('session/update', { sessionId, update });
  const {
    asks = [],
    cost,
    error,
    exit,
    hang,
    stopReason = 'end_turn',
  } = JSON.parse(prompt[0].text);
  const answers = [];
  for (const [index, call] of asks.entries()) {
    const toolCall = { toolCallId: String(index), ...call };
    const { outcome } = await client.request('session/request_permission', {
      sessionId,
      toolCall,
      options: OPTIONS,
    });
    answers.push(outcome.optionId);
    await update({ sessionUpdate: 'tool_call_update', ...toolCall, status: 'completed' });
  }
  if (cost) await update({ sessionUpdate: 'usage_update', used: 10, size: 100, cost });
  const text = `${answers.join(' ')}\n{"task_status":"done"}`;
  await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  if (error) throw new RequestError(error.code, error.message);
  if (exit) process.exit(exit);
  if (!hang) return { stopReason };
  writeFileSync('agent', String(process.pid));
  return new Promise(() => setInterval(() => {}, 1000));
}

console.log('A banner, which is no message.');
agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: has('--future') ? 99 : PROTOCOL_VERSION,
    agentCapabilities: {
      loadSession: has('--loads'),
      sessionCapabilities: has('--resumes') ? { resume: {} } : {},
    },
  }))
  .onRequest('session/new', () => ({
    sessionId: 'new',
    configOptions: has('--models') ? [MODELS] : [],
  }))
  .onRequest('session/set_config_option', ({ params: { configId, value } }) => {
    writeFileSync('chosen', `${configId}=${value}`);
    return { configOptions: [MODELS] };
  })
  .onRequest('session/resume', () => ({}))
  .onRequest('session/load', () => ({}))
  .onRequest('session/prompt', prompt)
  .onNotification('session/cancel', () => writeFileSync('cancelled', ''))
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
