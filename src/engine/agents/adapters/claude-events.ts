import { settle, tokensOf, type ModelUsages, type Usage } from './claude-usage';
import type { Transcript } from './transcript';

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

interface Result {
  type: 'result';
  subtype?: string;
  is_error?: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  total_cost_usd?: number;
  /** Like the cost, these cover the whole session. */
  modelUsage?: ModelUsages;
  model_usage_since_last_result?: ModelUsages;
  permission_denials?: { tool_name: string }[];
}

type Event =
  | { type: 'system'; subtype: 'init'; model: string; session_id?: string }
  | { type: 'rate_limit_event'; rate_limit_info: { status: string; resetsAt?: number } }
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

export function readClaudeEvents(transcript: Transcript) {
  const calls = new Map<string | undefined, string | undefined>();
  let reply: Message | undefined;
  let lastReplyWasError = false;
  let resetsAt: number | undefined;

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
      readResult(event, transcript, lastReplyWasError, resetsAt);
    } else if (event.type === 'rate_limit_event') {
      const limit = event.rate_limit_info;
      resetsAt = limit.status === 'rejected' ? limit.resetsAt : undefined;
    } else if (event.type === 'stream_event') {
      // The true count of output tokens comes only with a reply's last delta.
      const { message, usage } = event.event;
      const counts = Object.entries(usage ?? {}).filter(([, count]) => count);
      reply =
        message ??
        (reply && { ...reply, usage: { ...reply.usage, ...Object.fromEntries(counts) } });
      if (!reply || !(message ?? usage)) return;
      const tokens = tokensOf(reply.usage);
      transcript.thread.remember({ contextTokens: tokens.input + tokens.output });
      transcript.meter.used(reply.id, reply.model, tokens);
    } else if (event.type === 'assistant' || event.type === 'user') {
      const { content } = event.message;
      if (event.type === 'assistant') lastReplyWasError = Boolean(event.error);
      for (const block of Array.isArray(content) && !event.error ? content : []) {
        if (event.type === 'assistant' || block.type === 'tool_result') readBlock(block);
      }
    } else if (event.type === 'system' && event.subtype === 'init') {
      if (event.session_id) transcript.began(event.session_id);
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
  afterError: boolean,
  resetsAt?: number,
) {
  const { subtype = 'success', modelUsage = {}, model_usage_since_last_result: own } = result;
  if (!transcript.thread.resumed) settle(transcript, modelUsage, result.total_cost_usd);
  else if (own) settle(transcript, own);
  const windows = Object.values(modelUsage).flatMap(({ contextWindow }) => contextWindow ?? []);
  if (windows.length > 0) transcript.thread.remember({ contextWindow: Math.max(...windows) });
  for (const { tool_name } of result.permission_denials ?? []) transcript.denied(tool_name);

  if (subtype === 'error_max_budget_usd') return transcript.conclude('over-cap');
  // An API error has the subtype `success` too.
  if (subtype !== 'success' || result.is_error || afterError) {
    return transcript.conclude({
      message: result.result || result.errors?.join(' ') || subtype,
      status: result.api_error_status,
      resetsAt: subtype === 'success' ? resetsAt : undefined,
      otherwise: subtype === 'success' ? 'api-error' : 'crash',
    });
  }
  if (result.result) transcript.answered(result.result);
  transcript.conclude('done');
}
