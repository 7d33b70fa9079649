import { join } from 'node:path';
import { followJsonLines, pathsIn } from './json-lines';
import type { Transcript } from './transcript';

interface ChatEntry {
  id?: string;
  timestamp?: string;
  model?: string;
  tokens?: { total: number; input: number; cached?: number } | null;
}

/** Until a turn is over, Gemini CLI's usage is only in its record of the chat. */
export const followGeminiUsage = (transcript: Transcript, home: string) =>
  followJsonLines<ChatEntry>(
    () => chatsOf(home, transcript.thread.id),
    ({ id, timestamp, model, tokens }) => {
      if (!id || !model || !tokens || !transcript.thread.isOfThisTurn(timestamp)) return;
      const { total, input, cached = 0 } = tokens;
      // Thinking is billed as output, but is counted only in the total.
      const output = Math.max(0, total - input);
      transcript.meter.used(id, model, { input, output, cacheRead: cached, cacheWrite: 0 });
    },
  );

const chatsOf = (home: string, session: string | undefined) =>
  (session ? pathsIn(join(home, 'tmp')) : [])
    .flatMap((project) => pathsIn(join(project, 'chats')))
    .filter((file) => file.endsWith(`-${session?.slice(0, 8)}.jsonl`));
