import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { HAS_POWERSHELL } from '../../platform/shell';
import { abilitiesOf } from '../abilities';
import type { AgentJob } from '../agent';
import type { Agent } from './adapter';
import { readClaudeEvents } from './claude-events';
import { followClaudeRecords } from './claude-usage';
import { deniedGitCommands } from './git-commands';
import { pathsIn } from './json-lines';

/** These multiply a task's cost, leave the worktree or outlast the task. */
const WITHHELD = ['Agent', 'Workflow', 'EnterWorktree', 'CronCreate', 'ScheduleWakeup'];
const SHELLS = HAS_POWERSHELL ? ['Bash', 'PowerShell'] : ['Bash'];

export const claude: Agent = {
  title: 'Claude Code',
  program: 'claude',
  install: 'with `npm install -g @anthropic-ai/claude-code`',
  login: 'run `claude auth login`, or set ANTHROPIC_API_KEY',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  permissions:
    'Edits files in its worktree, protected ones only if the task declares them, and runs any command as you, except git push and git stash.',
  fixed: { network: true },
  metered: true,
  movesSessions: true,
  pricesItself: (model = 'default') =>
    /^(default|best|fable|opus|sonnet|haiku|opusplan)(\[1m\])?$/.test(model),
  refuses: (path) => /(^|\/)\.(git|claude|vscode|husky|idea)(\/|$)/i.test(path) && !canUnlock(path),
  // Set when Planloom was started from Claude Code, or from a terminal linked to the editor.
  unset: /^(CLAUDECODE|CLAUDE_CODE_SSE_PORT)$/,
  open: (session) => ['--resume', session],

  start(job, transcript, env) {
    const { role, settings, resume } = job.work;
    const home = env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude');
    return {
      args: [
        ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
        ...permissionArgs(job),
        // It goes by its own prices, so it must not overrule the user's.
        ...(job.capUSD && !settings.prices ? ['--max-budget-usd', String(job.capUSD)] : []),
        // It refuses to start with a role that it does not know.
        ...(role && knownRoles(join(job.cwd, '.claude'), home).includes(role)
          ? ['--agent', role]
          : []),
        ...(resume ? ['--resume', resume.session.id] : []),
        ...(settings.args ?? []),
        ...(settings.model ? ['--model', settings.model] : []),
      ],
      // So that its result means that all of its work is over.
      env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' },
      read: readClaudeEvents(transcript),
      ...followClaudeRecords(transcript, home),
    };
  },
};

function permissionArgs({ folder, work }: AgentJob): string[] {
  const { read, web, mcp, skills } = abilitiesOf(work);
  const isReview = work.access === 'read-only';
  const optional = { WebFetch: web, WebSearch: web, Skill: skills };
  const those = (on: boolean) =>
    Object.entries(optional).flatMap(([tool, has]) => (has === on ? tool : []));
  // Not `--add-dir`, which would let it edit there too.
  const reading = read ? ['Read'] : (work.readable ?? []).map((path) => `Read(${ruleFor(path)})`);
  const hooks = [
    ...(isReview ? [] : unlocking(work.writes.filter(canUnlock))),
    // No allow rule can stand for every server.
    ...(mcp ? [{ matcher: 'mcp__.*', hooks: [ALLOW] }] : []),
  ];
  const settings = join(folder, 'claude-settings.json');
  const contents = { permissions: { allow: reading }, hooks: { PermissionRequest: hooks } };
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
          ...['--permission-mode', 'acceptEdits'],
        ]),
    ...(mcp ? [] : ['--strict-mcp-config']),
    ...['--settings', settings],
  ];
}

/** An absolute path as a rule spells it: `//home/a`, and `//c/a` for `C:\a`. */
const ruleFor = (path: string) =>
  `/${path.replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`).replaceAll(sep, '/')}`;

/** A dotted path inside the worktree, outside `.git`, that a permission rule can spell. */
const canUnlock = (path: string) =>
  /(^|\/)\.\w/.test(path) &&
  /^[\w.*][\w.*@+/ -]*$/.test(path) &&
  !/(^|\/)\.(git|\.)(\/|$)/i.test(path);

const ANSWER = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };
const ALLOW = {
  type: 'command',
  command: `echo '${JSON.stringify({ hookSpecificOutput: ANSWER })}'`,
};

/** No allow rule opens a protected path. A hook that answers the question for that one path does. */
function unlocking(paths: string[]) {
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
