import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { fieldsOf, type Fields } from '../../base/json';
import { abilitiesOf, type AgentJob, type AgentWork } from '../agent';
import type { Tokens } from '../pricing';
import type { Agent } from './adapter';
import { followJsonLines, pathsIn } from './json-lines';
import { marksOn } from './places';
import type { Transcript } from './transcript';

/** The Codex settings that Planloom overrides for one job. They are not saved. */
export function settingsFor({ cwd, work }: AgentJob, home: string): string[] {
  const { web, mcp, network } = abilitiesOf(work);
  const user = readConfig(home);
  const trust = marksOn(cwd, fieldsOf(user.projects)).map((mark) => fieldsOf(mark).trust_level);
  const isUntrusted = trust.includes('untrusted');
  // Codex loads a project's own settings only if it is trusted. An explicit `untrusted` is
  // respected.
  const loadsProject = !isUntrusted && (mcp || trust.includes('trusted'));
  const project = loadsProject ? readConfig(join(cwd, '.codex')) : {};
  const servers = Object.entries({
    ...fieldsOf(user.mcp_servers),
    ...fieldsOf(project.mcp_servers),
  })
    // An MCP call that needs approval would fail in a headless run, so servers are pre-approved
    // unless the user has set an approval mode.
    .filter(([, server]) => !mcp || !fieldsOf(server).default_tools_approval_mode)
    .map(
      ([name]) =>
        `${quoted(name)}={${mcp ? 'default_tools_approval_mode="approve"' : 'enabled=false'}}`,
    );
  return [
    'approval_policy=never',
    // The cap cannot count what sub-agents spend. Which key disables them depends on the model.
    ...['features.multi_agent=false', 'agents.enabled=false'],
    // On Windows a sandbox must be chosen, or else nothing can be written. This one needs no set-up.
    !fieldsOf(user.windows).sandbox && 'windows.sandbox=unelevated',
    (isUntrusted || Object.keys(project).length > 0) &&
      `projects={${quoted(cwd)}={trust_level="${isUntrusted ? 'untrusted' : 'trusted'}"}}`,
    servers.length > 0 && `mcp_servers={${servers.join(',')}}`,
    !web && 'web_search=disabled',
    work.settings.abilities?.network !== undefined &&
      `sandbox_workspace_write.network_access=${network}`,
  ].filter((setting) => setting !== false);
}

const quoted = (key: string) => JSON.stringify(key);

function readConfig(folder: string): Fields {
  const file = join(folder, 'config.toml');
  try {
    return existsSync(file) ? parse(readFileSync(file, 'utf8')) : {};
  } catch (error) {
    throw new Error(`Codex's settings in ${file} cannot be read. ${String(error)}`, {
      cause: error,
    });
  }
}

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
  error?: { message: string } | null;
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
  timestamp?: string;
  payload?: {
    model?: string;
    response_id?: string;
    usage?: Usage;
    output?: string | { text?: string }[];
    info?: { model_context_window?: number } | null;
    rate_limits?: Partial<
      Record<'primary' | 'secondary', { used_percent: number; resets_at?: number } | null>
    > | null;
  };
}

/**
 * Matches a sandbox denial. `bwrap:` appears where the system allows no sandbox, in which case
 * Codex continues without running any command.
 */
const BLOCKED = /^.*(Read-only file system|Operation not permitted|bwrap:).*/m;
/**
 * Matches a failed command. The JSON form comes from models that call their tools through
 * JavaScript.
 */
const FAILED = /^Process exited with code [1-9]|"exit_code":[1-9]/m;

function readCodexEvents(transcript: Transcript, sessions: string) {
  let model = transcript.thread.work.settings.model ?? '';
  let resetsAt: number | undefined;
  let failed: string | undefined;

  // Until the turn is over, its usage is only in the rollout file.
  const poll = followJsonLines<RolloutEntry>(
    () => findRollout(sessions, transcript.thread.id),
    ({ type, timestamp, payload }) => {
      if (!payload || !transcript.thread.isOfThisTurn(timestamp)) return;
      if (type === 'turn_context') model = payload.model ?? model;
      // A command that the sandbox blocks at once leaves no trace on stdout.
      const output = [payload.output ?? []]
        .flat()
        .map((part) => (typeof part === 'string' ? part : part.text))
        .join('\n');
      const blocked =
        FAILED.test(output) && BLOCKED.exec(output.replace(/"output":"|\\n/g, '\n'))?.[0];
      if (blocked) transcript.denied('shell', blocked);
      if (payload.info)
        transcript.thread.remember({ contextWindow: payload.info.model_context_window });
      if (payload.rate_limits) {
        const { primary, secondary } = payload.rate_limits;
        const resets = [primary, secondary].map((limit) =>
          limit && limit.used_percent >= 100 ? (limit.resets_at ?? 0) : 0,
        );
        resetsAt = Math.max(...resets) || undefined;
      }
      if (type !== 'token_usage_record' || !payload.response_id) return;
      const tokens = tokensOf(payload.usage);
      transcript.thread.remember({ contextTokens: tokens.input + tokens.output });
      transcript.meter.used(payload.response_id, payload.model ?? model, tokens);
    },
  );

  const fail = (message: string) =>
    transcript.conclude({
      message,
      resetsAt: /usage limit/i.test(message) ? resetsAt : undefined,
      otherwise: 'api-error',
    });

  return {
    poll,
    read: transcript.events<Event>(({ type, thread_id, item, message, error, usage }) => {
      if (thread_id) transcript.began(thread_id);
      if (item) readItem(item, type === 'item.completed', transcript);
      if (type === 'error' && message) transcript.report.say(message);
      if (type === 'turn.failed') fail((failed = error?.message ?? ''));
      if (type === 'turn.completed') {
        poll();
        // These totals cover the whole session.
        if (usage && !transcript.thread.resumed)
          transcript.meter.usedInAll(new Map([[model, tokensOf(usage)]]));
        transcript.conclude('done');
      }
    }),
    readError(line: string) {
      const refusal = /ERROR codex_core::tools.*error=(.*rejected.*)/i.exec(line)?.[1];
      if (refusal)
        transcript.denied(refusal.startsWith('patch') ? 'apply_patch' : 'shell', refusal);
      else transcript.aside(line);
    },
    // The time of a reset may reach the rollout after the failure has reached stdout.
    close: () => void (failed !== undefined && fail(failed)),
  };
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
    const refusal = item.error?.message ?? '';
    if (item.status === 'completed') transcript.ran();
    else if (/approval|rejected|cancelled/i.test(refusal))
      transcript.denied(item.tool ?? '', refusal);
  }
}

/**
 * Finds a thread's rollout, which is Codex's session log. Rollouts are stored in folders by the
 * year, month and day on which the thread began.
 */
function findRollout(sessions: string, thread: string | undefined): string[] {
  const days = (thread ? pathsIn(sessions) : []).flatMap(pathsIn).flatMap(pathsIn);
  for (const day of days.sort().reverse()) {
    const found = pathsIn(day).filter((file) => file.endsWith(`${thread}.jsonl`));
    if (found.length > 0) return found;
  }
  return [];
}

const tokensOf = (usage: Usage = {}): Tokens => ({
  input: usage.input_tokens ?? 0,
  output: usage.output_tokens ?? 0,
  cacheRead: usage.cached_input_tokens ?? 0,
  cacheWrite: usage.cache_write_input_tokens ?? 0,
});

export const codex: Agent = {
  title: 'Codex',
  program: 'codex',
  install: 'with `npm install -g @openai/codex`',
  login: 'run `codex login`, or set CODEX_API_KEY',
  keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
  permissions:
    "Runs in Codex's own sandbox: reads anywhere, and writes only in its worktree and the temporary folder.",
  fixed: { read: true, skills: true },
  metered: true,
  vendor: 'openai',
  movesSessions: true,
  refuses: (path) => /^\.(git|codex|agents|aws)(\/|$)/i.test(path),
  // Without `--no-daemon`, a daemon would outlive the terminal and keep the worktree in use.
  open: (session) => ({ args: ['resume', session, '--no-daemon'] }),

  start(job, transcript, env) {
    const { resume, settings } = job.work;
    const home = env.CODEX_HOME ?? join(homedir(), '.codex');
    return {
      args: [
        ...['exec', '--json', '--skip-git-repo-check'],
        ...settingsFor(job, home).flatMap((setting) => ['-c', setting]),
        ...withSandbox(job.work),
        ...(settings.model ? ['--model', settings.model] : []),
        // It would otherwise run its commands in the folder where the session began.
        ...(resume ? ['-C', job.cwd, 'resume', resume.session.id, '-'] : []),
      ],
      ...readCodexEvents(transcript, join(home, 'sessions')),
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
