import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Codex's default model calls its tools through this one, which takes JavaScript and not JSON. */
export const CODE_TOOL = 'exec';

const REFUSAL = /refusal-(\d+)/;

/** In a refusal, stands for a moment shortly after it is sent, in seconds since 1970. */
export const SOON = 1234567890;
const soon = () => String(Math.ceil(Date.now() / 1000) + 3);

/**
 * Stands before the mock model, for what that cannot send: a refusal with its own headers and
 * fields, and Codex's free-form tool calls. It also keeps each request as it was sent.
 */
export async function startWire(modelUrl) {
  const refusals = [];
  const bodies = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    bodies.push(body);
    const reply = await fetch(modelUrl + request.url, {
      method: request.method,
      headers: { 'content-type': 'application/json' },
      body: body ? asFunctionCalls(body) : undefined,
    });
    const answer = await reply.text();
    const kept = !reply.ok && refusals[REFUSAL.exec(answer)?.[1]];
    const refusal = kept && JSON.parse(JSON.stringify(kept).replaceAll(String(SOON), soon()));
    response.writeHead(reply.status, {
      'content-type': reply.headers.get('content-type') ?? 'text/plain',
      ...(refusal && { 'retry-after': '1', ...refusal.headers }),
    });
    // Only Google's errors hold their status.
    const error = refusal && {
      ...(request.url.startsWith('/v1beta') && { code: reply.status }),
      ...refusal.error,
    };
    response.end(error ? JSON.stringify({ type: 'error', error }) : asCodeCalls(answer));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    bodies,
    /** What the mock should answer, so that this refusal goes out in its place. */
    refuse: ({ status, error, headers }) => {
      const number = refusals.push({ error, headers }) - 1;
      return { status, error: { message: `refusal-${number}` } };
    },
  };
}

const asFunctionCalls = (body) =>
  JSON.stringify(JSON.parse(body), (_, item) => {
    if (item?.type === 'custom_tool_call')
      return { ...item, type: 'function_call', arguments: JSON.stringify({ code: item.input }) };
    if (item?.type !== 'custom_tool_call_output') return item;
    const output = [item.output].flat().map((part) => part.text ?? part);
    return { ...item, type: 'function_call_output', output: output.join('\n') };
  });

const asCodeCalls = (events) =>
  events.replace(/^data: (\{.*"function_call".*)$/gm, (_, data) => {
    const event = JSON.stringify(JSON.parse(data), (_, item) =>
      item?.type === 'function_call' && item.name === CODE_TOOL
        ? {
            ...item,
            type: 'custom_tool_call',
            input: JSON.parse(item.arguments || '{}').code ?? '',
          }
        : item,
    );
    return `data: ${event}`;
  });
