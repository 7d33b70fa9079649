import { join } from 'node:path';
import type { Tokens } from '../pricing';
import { followJsonLines, pathsIn } from './json-lines';
import type { Transcript } from './transcript';

interface Event {
  type: string;
  session_id?: string;
  role?: string;
  content?: string;
  message?: string;
  severity?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: Record<string, unknown>;
  status?: string;
  output?: string;
  error?: { type: string; message: string };
  stats?: {
    models?: Record<string, { total_tokens: number; input_tokens: number; cached: number }>;
  };
}

interface ChatEntry {
  id?: string;
  model?: string;
  tokens?: { total: number; input: number; cached?: number } | null;
}

/** It leaves a tool that is denied outright unregistered. */
const DENIALS = ['policy_violation', 'tool_not_registered'];

export function readGeminiEvents(transcript: Transcript, home: string) {
  const calls = new Map<string | undefined, string>();
  let session: string | undefined;
  let text = '';
  let gaveUp: string | undefined;

  // Until the end, its usage is only in its record of the chat.
  const poll = followJsonLines<ChatEntry>(
    () => session && findChat(home, session),
    ({ id, model, tokens }) => {
      if (id && model && tokens)
        transcript.used(id, model, tokensOf(tokens.total, tokens.input, tokens.cached));
    },
  );

  const read = transcript.events<Event>((event) => {
    const { type, parameters: input, error, message = '' } = event;
    session ??= event.session_id;
    if (type === 'message') {
      if (event.role === 'assistant') text += event.content ?? '';
      return;
    }
    transcript.said(text);
    text = '';

    if (type === 'tool_use') {
      calls.set(event.tool_id, event.tool_name ?? '');
      transcript.called(
        event.tool_name ?? '',
        input?.command ?? input?.file_path ?? input?.pattern ?? input?.dir_path,
      );
    } else if (type === 'tool_result') {
      if (error && DENIALS.includes(error.type))
        transcript.denied(calls.get(event.tool_id) ?? '', error.message);
      else transcript.ran(error?.message ?? event.output);
    } else if (type === 'error') {
      transcript.report.say(message);
      // It stops for these, and may still call that a success.
      if (event.severity === 'error' || /stopping execution/i.test(message)) gaveUp = message;
    } else if (type === 'result') {
      poll();
      const totals = Object.entries(event.stats?.models ?? {}).map(
        ([model, used]) =>
          [model, tokensOf(used.total_tokens, used.input_tokens, used.cached)] as const,
      );
      if (totals.length > 0) transcript.usedInAll(new Map(totals));
      if (event.status === 'success' && !gaveUp) return transcript.conclude('done');
      const reason = error?.message ?? gaveUp ?? 'it gave no reason';
      transcript.conclude({
        message: reason,
        otherwise: reason.includes('API Error') ? 'api-error' : 'crash',
      });
    }
  });
  return { read, poll };
}

const findChat = (home: string, session: string) =>
  pathsIn(join(home, 'tmp'))
    .flatMap((project) => pathsIn(join(project, 'chats')))
    .find((file) => file.endsWith(`-${session.slice(0, 8)}.jsonl`));

/** Thinking is billed as output, but is counted only in the total. */
const tokensOf = (total: number, input: number, cacheRead = 0): Tokens => ({
  input,
  output: Math.max(0, total - input),
  cacheRead,
  cacheWrite: 0,
});
