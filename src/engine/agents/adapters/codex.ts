import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentWork } from '../agent';
import type { Tokens } from '../pricing';
import type { BuiltInAgent } from './adapter';
import { followJsonLines, pathsIn } from './json-lines';
import type { Transcript } from './transcript';

type Usage = Partial<
  Record<`${'input' | 'output' | 'cached_input' | 'cache_write_input'}_tokens`, number>
>;

interface Item {
  type: string;
  status?: string;
  text?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  exit_code?: number | null;
  changes?: { path: string }[];
  tool?: string;
}

interface Event {
  type: string;
  thread_id?: string;
  item?: Item;
  message?: string;
  error?: { message: string };
  usage?: Usage;
}

interface RolloutEntry {
  type: string;
  payload?: { model?: string; response_id?: string; usage?: Usage; output?: unknown };
}

/** The last is where the system allows no sandbox: Codex then runs nothing, and carries on. */
const BLOCKED = /^.*(Read-only file system|Operation not permitted|bwrap:).*/m;
const FAILED = /^Process exited with code [1-9]/m;

export const codex: BuiltInAgent = {
  title: 'Codex',
  npmPackage: '@openai/codex',
  login: 'run `codex login`, or set CODEX_API_KEY',
  keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
  permissions:
    "Runs in Codex's own sandbox: reads anywhere, writes only in its worktree and the temporary folder, and has no network.",
  refuses: (path) => /^\.(git|codex|agents|aws)(\/|$)/i.test(path),

  start({ work }, transcript, env) {
    const sessions = join(env.CODEX_HOME ?? join(homedir(), '.codex'), 'sessions');
    let thread: string | undefined;
    let model = work.settings.model ?? '';
    // Until the turn is over, its usage is only in the rollout file.
    const poll = followJsonLines<RolloutEntry>(
      () => thread && findRollout(sessions, thread),
      ({ type, payload }) => {
        if (type === 'turn_context') model = payload?.model ?? model;
        // A command that the sandbox blocks at once leaves no trace on stdout.
        const output = typeof payload?.output === 'string' ? payload.output : '';
        const blocked = FAILED.test(output) && BLOCKED.exec(output)?.[0];
        if (blocked) transcript.denied('shell', blocked);
        if (type !== 'token_usage_record' || !payload?.response_id) return;
        transcript.used(payload.response_id, payload.model ?? model, tokensOf(payload.usage));
      },
    );
    return {
      args: [
        ...['exec', '--json', '--skip-git-repo-check', '-c', 'approval_policy=never'],
        // Sub-agents would spend out of the cap's sight.
        ...['-c', 'features.multi_agent=false'],
        ...withSandbox(work),
      ],
      poll,
      read: transcript.events<Event>(({ type, thread_id, item, message, error, usage }) => {
        thread ??= thread_id;
        if (item) readItem(item, type === 'item.completed', transcript);
        if (type === 'error' && message) transcript.report.say(message);
        if (type === 'turn.failed') {
          transcript.conclude({ message: error?.message ?? '', otherwise: 'api-error' });
        }
        if (type === 'turn.completed') {
          poll();
          if (usage) transcript.usedInAll(new Map([[model, tokensOf(usage)]]));
          transcript.conclude('done');
        }
      }),
      readError(line) {
        const refusal = /ERROR codex_core::tools.*error=(.*rejected.*)/i.exec(line)?.[1];
        if (refusal)
          transcript.denied(refusal.startsWith('patch') ? 'apply_patch' : 'shell', refusal);
        else transcript.aside(line);
      },
    };
  },
};

const SANDBOX_OPTION = /^(-s|--sandbox(=.*)?|--dangerously-bypass-approvals-and-sandbox|--yolo)$/;

/** The user may choose another sandbox for tasks, but not for a review. */
function withSandbox({ access, settings: { args = [] } }: AgentWork): string[] {
  if (access !== 'read-only') {
    return args.some((arg) => SANDBOX_OPTION.test(arg)) ? args : ['-s', 'workspace-write', ...args];
  }
  const isValue = (index: number) => ['-s', '--sandbox'].includes(args[index - 1] ?? '');
  return ['-s', 'read-only', ...args.filter((arg, i) => !SANDBOX_OPTION.test(arg) && !isValue(i))];
}

function readItem(item: Item, completed: boolean, transcript: Transcript): void {
  const { type, command, aggregated_output: output = '' } = item;
  if (type === 'command_execution') {
    const blocked = item.status === 'declined' || (item.exit_code && BLOCKED.test(output));
    if (!completed) transcript.called('Run', command?.replace(/^\S*sh -l?c /, ''));
    else if (blocked) transcript.denied('shell', BLOCKED.exec(output)?.[0] ?? output);
    else transcript.ran(output);
  }
  if (!completed) return;
  if (type === 'agent_message') transcript.said(item.text ?? '');
  if (type === 'error') transcript.report.note(item.message ?? '');
  if (type === 'file_change' || type === 'mcp_tool_call') {
    transcript.called(item.tool ?? 'Edit', item.changes?.map(({ path }) => path).join(', '));
    if (item.status === 'completed') transcript.ran();
  }
}

/** Rollouts are filed by year, month and day, and the thread may have begun before midnight. */
function findRollout(sessions: string, thread: string): string | undefined {
  const newest = (folders: string[]) => folders.flatMap(pathsIn).sort().slice(-2);
  return newest(newest(newest([sessions])))
    .flatMap(pathsIn)
    .find((file) => file.endsWith(`${thread}.jsonl`));
}

const tokensOf = (usage: Usage = {}): Tokens => ({
  input: usage.input_tokens ?? 0,
  output: usage.output_tokens ?? 0,
  cacheRead: usage.cached_input_tokens ?? 0,
  cacheWrite: usage.cache_write_input_tokens ?? 0,
});
