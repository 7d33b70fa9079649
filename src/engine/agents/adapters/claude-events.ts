import type { Tokens } from '../pricing';
import type { Transcript } from './transcript';

type Usage = Partial<
  Record<
    `${'input' | 'output' | 'cache_read_input' | 'cache_creation_input'}_tokens`,
    number | null
  >
>;

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: Record<string, unknown>;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

interface Message {
  id: string;
  model: string;
  content?: string | Block[];
  usage?: Usage;
}

type ModelUsage = { costBasis?: string } & Partial<
  Record<`${'input' | 'output' | 'cacheReadInput' | 'cacheCreationInput'}Tokens`, number>
>;

interface Result {
  type: 'result';
  subtype?: string;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  total_cost_usd?: number;
  modelUsage?: Record<string, ModelUsage>;
  permission_denials?: { tool_name: string }[];
}

type Event =
  | { type: 'system'; subtype: 'init'; model: string }
  | { type: 'system'; subtype: 'api_retry'; attempt: number; max_retries: number; error: string }
  | {
      type: 'system';
      subtype: 'permission_denied';
      tool_name: string;
      tool_use_id: string;
      message?: string;
    }
  | { type: 'stream_event'; event: { type: string; message?: Message; usage?: Usage } }
  | { type: 'assistant' | 'user'; message: Message; error?: string }
  | Result;

export function readClaudeEvents(transcript: Transcript, trustItsCost: boolean) {
  const calls = new Map<string | undefined, string | undefined>();
  let reply: Message | undefined;
  let lastReplyWasError = false;

  const readBlock = ({ type, text, id, name, input, tool_use_id, content, is_error }: Block) => {
    if (type === 'text') transcript.said(text ?? '');
    if (type === 'tool_use') {
      calls.set(id, name);
      transcript.called(
        name ?? '',
        input?.command ?? input?.file_path ?? input?.pattern ?? input?.url,
      );
    }
    const tool = type === 'tool_result' && calls.get(tool_use_id);
    if (tool)
      transcript.ran((is_error || tool === 'Bash') && typeof content === 'string' ? content : '');
  };

  return transcript.events<Event>((event) => {
    if (event.type === 'result') {
      readResult(event, transcript, trustItsCost, lastReplyWasError);
    } else if (event.type === 'stream_event') {
      // The true count of output tokens comes only with a reply's last delta.
      const { message, usage } = event.event;
      const counts = Object.entries(usage ?? {}).filter(([, count]) => count);
      reply =
        message ??
        (reply && { ...reply, usage: { ...reply.usage, ...Object.fromEntries(counts) } });
      if (reply && (message ?? usage))
        transcript.used(reply.id, reply.model, tokensOf(reply.usage));
    } else if (event.type === 'assistant' || event.type === 'user') {
      const { content } = event.message;
      if (event.type === 'assistant') lastReplyWasError = Boolean(event.error);
      for (const block of Array.isArray(content) && !event.error ? content : []) {
        if (event.type === 'assistant' || block.type === 'tool_result') readBlock(block);
      }
    } else if (event.type === 'system' && event.subtype === 'init') {
      transcript.report.say(`Started with ${event.model}`);
    } else if (event.type === 'system' && event.subtype === 'api_retry') {
      transcript.report.say(
        `Retrying after ${event.error} (${event.attempt}/${event.max_retries})`,
      );
    } else if (event.type === 'system' && event.subtype === 'permission_denied') {
      calls.delete(event.tool_use_id);
      transcript.denied(event.tool_name, event.message);
    }
  });
}

function readResult(
  result: Result,
  transcript: Transcript,
  trustItsCost: boolean,
  afterError: boolean,
) {
  const { subtype = 'success', total_cost_usd: cost } = result;
  const models = Object.entries(result.modelUsage ?? {});
  // For a model that it does not know, it gives a guess.
  if (
    trustItsCost &&
    cost !== undefined &&
    models.every(([, used]) => used.costBasis !== 'unknown')
  ) {
    transcript.report.spent(cost);
  } else {
    transcript.usedInAll(new Map(models.map(([model, used]) => [model, totalsOf(used)])));
  }
  for (const { tool_name } of result.permission_denials ?? []) transcript.denied(tool_name);

  if (subtype === 'error_max_budget_usd') return transcript.conclude('over-cap');
  // An API error has the subtype `success` too.
  if (subtype !== 'success' || result.is_error || afterError) {
    return transcript.conclude({
      message: result.result || result.errors?.join(' ') || subtype,
      status: result.api_error_status,
      otherwise: subtype === 'success' ? 'api-error' : 'crash',
    });
  }
  if (result.result) transcript.report.answered(result.result);
  transcript.conclude('done');
}

function tokensOf(usage: Usage = {}): Tokens {
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  const input = (usage.input_tokens ?? 0) + cacheRead + cacheWrite;
  return { input, output: usage.output_tokens ?? 0, cacheRead, cacheWrite };
}

const totalsOf = (used: ModelUsage) =>
  tokensOf({
    input_tokens: used.inputTokens,
    output_tokens: used.outputTokens,
    cache_read_input_tokens: used.cacheReadInputTokens,
    cache_creation_input_tokens: used.cacheCreationInputTokens,
  });
