import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { HAS_POWERSHELL } from '../../platform/shell';
import { abilitiesOf, type AgentJob } from '../agent';
import type { Tokens } from '../pricing';
import { deniedGitCommands, WORKTREE_PERMISSIONS, type Agent } from './adapter';
import { followJsonLines, pathsIn } from './json-lines';
import type { Transcript } from './transcript';

type Usage = Partial<
  Record<
    `${'input' | 'output' | 'cache_read_input' | 'cache_creation_input'}_tokens`,
    number | null
  >
> & { cache_creation?: { ephemeral_1h_input_tokens?: number } | null };

type Kind = 'input' | 'output' | `cache${'Read' | 'Creation' | 'CreationEphemeral1h'}Input`;
type ModelUsage = { costBasis?: string; costUSD?: number; contextWindow?: number } & Partial<
  Record<`${Kind}Tokens`, number>
>;
type ModelUsages = Record<string, ModelUsage>;

function tokensOf(usage: Usage = {}): Tokens {
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  return {
    input: (usage.input_tokens ?? 0) + cacheRead + cacheWrite,
    output: usage.output_tokens ?? 0,
    cacheRead,
    cacheWrite,
    cacheWrite1h: usage.cache_creation?.ephemeral_1h_input_tokens,
  };
}

const totalsOf = (used: ModelUsage) =>
  tokensOf({
    input_tokens: used.inputTokens,
    output_tokens: used.outputTokens,
    cache_read_input_tokens: used.cacheReadInputTokens,
    cache_creation_input_tokens: used.cacheCreationInputTokens,
    cache_creation: { ephemeral_1h_input_tokens: used.cacheCreationEphemeral1hInputTokens },
  });

/**
 * Records one turn's final totals. Uses Claude Code's own cost unless the user configured prices.
 */
function recordTotals(transcript: Transcript, usages: ModelUsages, totalUSD?: number): void {
  const models = Object.entries(usages);
  const usd = totalUSD ?? models.reduce((sum, [, used]) => sum + (used.costUSD ?? NaN), 0);
  // Claude Code guesses the cost of a model that it does not know.
  const isGuess = Number.isNaN(usd) || models.some(([, used]) => used.costBasis === 'unknown');
  // The result of a crash may be all zeros, which must not erase the replies that were counted.
  const isBlank = models.length === 0 && usd === 0;
  transcript.meter.usedInAll(
    new Map(models.map(([model, used]) => [model, totalsOf(used)])),
    isGuess || isBlank || transcript.thread.work.settings.prices ? undefined : usd,
  );
}

interface Entry {
  type: string;
  timestamp?: string;
  message?: { id?: string; model?: string; usage?: Usage };
  totalCostUSD?: number;
  hasUnknownModelCost?: boolean;
}

/**
 * Reads Claude Code's session files for usage that is not on stdout: the replies of a forked skill,
 * and the cost of a stopped turn.
 */
function followClaudeRecords(transcript: Transcript, home: string) {
  const recordsOf = (session: string | undefined) =>
    (session ? pathsIn(join(home, 'projects')) : [])
      .map((project) => join(project, `${session}.jsonl`))
      .filter((file) => existsSync(file));
  /** The session's running total, which Claude Code writes as it exits. */
  const costOf = (session: string | undefined) => {
    let last: Entry | undefined;
    const keep = (entry: Entry) => entry.type === 'cost-state' && (last = entry);
    followJsonLines<Entry>(() => recordsOf(session), keep)();
    return last?.hasUnknownModelCost ? NaN : (last?.totalCostUSD ?? 0);
  };
  const paidUSD = costOf(transcript.thread.resumed?.id);
  let record: string | undefined;
  const subagents = () => {
    record ??= recordsOf(transcript.thread.id)[0];
    const files = record ? pathsIn(record.replace(/\.jsonl$/, '/subagents')) : [];
    return files.filter((file) => file.endsWith('.jsonl'));
  };
  const follow = followJsonLines<Entry>(
    subagents,
    ({ timestamp, message }) => {
      if (
        message?.id &&
        message.model &&
        message.usage &&
        transcript.thread.isOfThisTurn(timestamp)
      )
        transcript.meter.used(message.id, message.model, tokensOf(message.usage));
    },
    { more: true },
  );
  return {
    // Polling stops at the result, whose totals already include these replies.
    poll: () => void (transcript.hasResult || follow()),
    close() {
      if (transcript.hasResult || transcript.thread.work.settings.prices) return;
      const usd = costOf(transcript.thread.id) - paidUSD;
      if (usd > 0) transcript.meter.pricedAt(usd);
    },
  };
}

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

function readClaudeEvents(transcript: Transcript) {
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
  if (!transcript.thread.resumed) recordTotals(transcript, modelUsage, result.total_cost_usd);
  else if (own) recordTotals(transcript, own);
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

/**
 * Tools that are disabled because they multiply a task's cost, leave the worktree or outlive the
 * task.
 */
const WITHHELD = ['Agent', 'Workflow', 'EnterWorktree', 'CronCreate', 'ScheduleWakeup'];
const SHELLS = HAS_POWERSHELL ? ['Bash', 'PowerShell'] : ['Bash'];

export const claude: Agent = {
  title: 'Claude Code',
  program: 'claude',
  install: 'with `npm install -g @anthropic-ai/claude-code`',
  login: 'run `claude auth login`, or set ANTHROPIC_API_KEY',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  permissions: WORKTREE_PERMISSIONS,
  fixed: { network: true },
  metered: true,
  vendor: 'anthropic',
  movesSessions: true,
  pricesItself: (model = 'default') =>
    /^(default|best|fable|opus|sonnet|haiku|opusplan)(\[1m\])?$/.test(model),
  refuses: (path) => /(^|\/)\.(git|claude|vscode|husky|idea)(\/|$)/i.test(path) && !canUnlock(path),
  // These variables are set when Planloom is started from Claude Code, or from a terminal that is
  // linked to the editor.
  unset: /^(CLAUDECODE|CLAUDE_CODE_SSE_PORT)$/,
  open: (session) => ({ args: ['--resume', session] }),

  start(job, transcript, env) {
    const { role, settings, resume } = job.work;
    const home = env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude');
    return {
      args: [
        ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
        ...permissionArgs(job),
        // Claude Code enforces a budget by its own prices, so it gets none if the user configured
        // prices.
        ...(job.capUSD && !settings.prices ? ['--max-budget-usd', String(job.capUSD)] : []),
        // It refuses to start with a role that it does not know.
        ...(role && knownRoles(join(job.cwd, '.claude'), home).includes(role)
          ? ['--agent', role]
          : []),
        ...(resume ? ['--resume', resume.session.id] : []),
        ...(settings.args ?? []),
        ...(settings.model ? ['--model', settings.model] : []),
      ],
      // Without background tasks, the result event means that all of the work is finished.
      env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
      read: readClaudeEvents(transcript),
      ...followClaudeRecords(transcript, home),
    };
  },
};

function permissionArgs({ folder, cwd, work }: AgentJob): string[] {
  const { read, web, mcp, skills } = abilitiesOf(work);
  const isReview = work.access === 'read-only';
  const optional = { WebFetch: web, WebSearch: web, Skill: skills };
  const those = (on: boolean) =>
    Object.entries(optional).flatMap(([tool, has]) => (has === on ? tool : []));
  // Read rules are used, because `--add-dir` would also allow edits in those folders.
  const reading = read ? ['Read'] : (work.readable ?? []).map((path) => `Read(${ruleFor(path)})`);
  const hooks = [
    ...(isReview ? [] : unlockHooks(work.writes.filter(canUnlock))),
    // No allow rule can match every MCP server, so a hook approves their tools.
    ...(mcp ? [{ matcher: 'mcp__.*', hooks: [ALLOW] }] : []),
  ];
  const settings = join(folder, 'claude-settings.json');
  const contents = {
    permissions: {
      allow: [...reading, ...(work.scope ?? []).flatMap((pattern) => editRules(cwd, pattern))],
    },
    hooks: { PermissionRequest: hooks },
  };
  writeFileSync(settings, JSON.stringify(contents));
  const git = deniedGitCommands(work.access).flatMap((start) =>
    SHELLS.map((shell) => `${shell}(${start} *)`),
  );
  return [
    ...(isReview
      ? ['--tools', 'Read,Grep,Glob', '--permission-mode', 'dontAsk']
      : [
          ...['--allowedTools', ...SHELLS, ...those(true)],
          ...['--disallowedTools', ...WITHHELD, ...those(false), ...git],
          // In the default mode, an edit that no rule allows is denied, since nobody can be asked.
          ...['--permission-mode', work.scope ? 'default' : 'acceptEdits'],
        ]),
    ...(mcp ? [] : ['--strict-mcp-config']),
    ...['--settings', settings],
  ];
}

/** The rules that allow edits to a file, a folder or a glob, in which only `*` and `?` are special. */
function editRules(cwd: string, pattern: string): string[] {
  // The path is absolute, since a rule for `./a.txt` matches that name in every folder.
  const path = ruleFor(resolve(cwd, pattern)).replace(/[[\]()]/g, '\\$&');
  return [`Edit(${path})`, `Edit(${path}/**)`];
}

/** Formats an absolute path for a permission rule: `//home/a`, or `//c/a` for `C:\a`. */
const ruleFor = (path: string) =>
  `/${path.replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`).replaceAll(sep, '/')}`;

/**
 * Whether this is a dotfile path in the worktree, outside `.git`, that a permission rule can
 * express.
 */
const canUnlock = (path: string) =>
  /(^|\/)\.\w/.test(path) &&
  /^[\w.*][\w.*@+/ -]*$/.test(path) &&
  !/(^|\/)\.(git|\.)(\/|$)/i.test(path);

const ANSWER = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };
const ALLOW = {
  type: 'command',
  command: `echo '${JSON.stringify({ hookSpecificOutput: ANSWER })}'`,
};

/** Allow rules cannot unlock a protected path, so these hooks approve the request for each one. */
function unlockHooks(paths: string[]) {
  const patterns = paths.map((path) => `./${path.replace(/\/$/, '/**')}`);
  return ['Write', 'Edit'].map((tool) => ({
    matcher: tool,
    hooks: patterns.map((pattern) => ({ ...ALLOW, if: `${tool}(${pattern})` })),
  }));
}

function knownRoles(...configFolders: string[]): (string | undefined)[] {
  const defined = configFolders
    .flatMap((folder) => pathsIn(join(folder, 'agents')))
    .filter((file) => file.endsWith('.md'))
    .map((file) => /^name: *["']?([\w-]+)/m.exec(readFileSync(file, 'utf8'))?.[1]);
  return ['general-purpose', ...defined];
}
