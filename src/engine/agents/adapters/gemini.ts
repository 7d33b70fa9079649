import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser/lib/esm/main.js';
import { stringify } from 'smol-toml';
import { unique } from '../../base/collections';
import { fieldsOf } from '../../base/json';
import { abilitiesOf, type AgentWork } from '../agent';
import { acpAgent } from './acp/agent';
import { deniedGitCommands, WORKTREE_PERMISSIONS } from './adapter';
import { followJsonLines, pathsIn } from './json-lines';
import { marksOn } from './places';
import type { Transcript } from './transcript';

interface ChatEntry {
  id?: string;
  timestamp?: string;
  model?: string;
  tokens?: { total: number; input: number; cached?: number } | null;
}

/** Until a turn is over, Gemini CLI's usage is only in its record of the chat. */
const followGeminiUsage = (transcript: Transcript, home: string) =>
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

/**
 * Moves a chat to `cwd`'s project. Gemini CLI loads a chat only in the folder that it is filed
 * under.
 */
function moveChat(home: string, session: string, cwd: string): void {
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

const homeOf = (env: NodeJS.ProcessEnv) => join(env.GEMINI_CLI_HOME ?? homedir(), '.gemini');

/** Returns what the user has told Gemini CLI about trusting this project, if anything. */
function trustOf(cwd: string, env: NodeJS.ProcessEnv): 'trusted' | 'untrusted' | undefined {
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(homeOf(env), 'trustedFolders.json');
  const folders = existsSync(file) ? fieldsOf(parseJsonc(readFileSync(file, 'utf8'))) : {};
  const marks = marksOn(cwd, folders);
  if (marks.includes('DO_NOT_TRUST')) return 'untrusted';
  return marks.includes('TRUST_FOLDER') || marks.includes('TRUST_PARENT') ? 'trusted' : undefined;
}

/** Gemini CLI loads a project's settings, MCP servers and skills only if this variable is set. */
const TRUST_WORKSPACE = { GEMINI_CLI_TRUST_WORKSPACE: 'true' };

const PROTECTED_FOLDER = /(^|\/)(\.git|node_modules)(\/|$)/i;
const ENV_FILE = /(^|\/)\.env(\.(?!example$|sample$|template$|dist$)[^/]*)?$/i;

/** Gemini CLI is driven over ACP, because it rewrites each `@word` in a prompt on stdin. */
export const gemini = acpAgent({
  title: 'Gemini CLI',
  program: 'gemini',
  acp: ['--acp'],
  install: 'with `npm install -g @google/gemini-cli`',
  login: 'run `gemini` and sign in, or set GEMINI_API_KEY',
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  permissions: WORKTREE_PERMISSIONS,
  fixed: { read: false, network: true },
  metered: true,
  vendor: 'google',
  movesSessions: true,
  unmetered:
    'It does not report the small calls with which it picks a model, shortens its context or reads a web page, so no cap counts those.',
  refuses: (path) => PROTECTED_FOLDER.test(path) || ENV_FILE.test(path),
  // These variables would give its file tools access to the folder that the editor has open.
  unset: /^GEMINI_CLI_IDE_/,

  // Gemini CLI does not extend its trust in a checkout to the worktrees, so it would ask again in
  // each one. The option is there for a command that is printed, which has no environment.
  open: (session, cwd, env) =>
    trustOf(cwd, env) === 'trusted'
      ? { args: ['--resume', session, '--skip-trust'], env: TRUST_WORKSPACE }
      : { args: ['--resume', session] },

  start({ folder, cwd, work }, transcript, env) {
    const home = homeOf(env);
    const policy = join(folder, 'gemini-policy.toml');
    writeFileSync(policy, stringify({ rule: rulesFor(work) }));
    const { args = [], model } = work.settings;
    // Gemini CLI splits option values at commas, so such a path is made relative.
    const asValue = (path: string) => (path.includes(',') ? relative(cwd, path) : path);
    const isTrusted = work.access !== 'read-only' && trustOf(cwd, env) !== 'untrusted';
    const readable = unique((work.readable ?? []).map(dirname));
    return {
      args: [
        // With `--policy`, Gemini CLI ignores the user's policies unless they are named too.
        ...['--skip-trust', '--policy', asValue(policy), '--policy', join(home, 'policies')],
        ...readable.flatMap((path) => ['--include-directories', asValue(path)]),
        ...(model ? ['--model', model] : []),
        ...args,
      ],
      env: isTrusted ? TRUST_WORKSPACE : {},
      namesModel: true,
      beforeLoad: (session) => moveChat(home, session, cwd),
      poll: followGeminiUsage(transcript, home),
    };
  },
});

/**
 * Builds the policy. Denials override the user's settings, and the agent asks about whatever no
 * rule covers.
 */
function rulesFor(work: AgentWork): object[] {
  const { web, mcp, skills } = abilitiesOf(work);
  const deny = { decision: 'deny', priority: 999 };
  const edits = ['write_file', 'replace'];
  const withheld = [
    // The cap cannot count what sub-agents spend, and leaving plan mode would allow every tool.
    ...['invoke_agent', 'enter_plan_mode', 'ask_user'],
    ...(work.access === 'read-only' ? ['run_shell_command', ...edits] : []),
    ...(web ? [] : ['web_fetch', 'google_web_search']),
    ...(mcp ? [] : ['mcp_*']),
    ...(skills ? [] : ['activate_skill']),
  ];
  // The lowest priority, so that any rule of the user's comes first.
  const unlessRuled = { priority: 0 };
  return [
    { toolName: withheld, ...deny },
    { toolName: 'run_shell_command', commandPrefix: deniedGitCommands(work.access), ...deny },
    { toolName: edits, decision: 'ask_user', ...unlessRuled },
    { toolName: 'activate_skill', decision: 'allow', ...unlessRuled },
  ];
}
