import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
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

/** Gemini CLI files a chat under the folder where it began, and loads it in no other. */
export function moveChat(home: string, session: string, cwd: string): void {
  const project = pathsIn(join(home, 'tmp')).find((folder) => {
    const marker = join(folder, '.project_root');
    return existsSync(marker) && relative(readFileSync(marker, 'utf8').trim(), cwd) === '';
  });
  if (!project) return;
  mkdirSync(join(project, 'chats'), { recursive: true });
  for (const chat of chatsOf(home, session))
    renameSync(chat, join(project, 'chats', basename(chat)));
}

const chatsOf = (home: string, session: string | undefined) =>
  (session ? pathsIn(join(home, 'tmp')) : [])
    .flatMap((project) => pathsIn(join(project, 'chats')))
    .filter((file) => file.endsWith(`-${session?.slice(0, 8)}.jsonl`));
