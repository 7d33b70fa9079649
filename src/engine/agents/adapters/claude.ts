import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { HAS_POWERSHELL } from '../../platform/shell';
import type { AgentJob } from '../agent';
import type { BuiltInAgent } from './adapter';
import { readClaudeEvents } from './claude-events';
import { deniedGitCommands } from './git-commands';
import { pathsIn } from './json-lines';

/** Sub-agents spend out of the cap's sight; the rest leave the worktree or outlast the task. */
const WITHHELD = ['Agent', 'Workflow', 'EnterWorktree', 'CronCreate', 'ScheduleWakeup'];
const SHELLS = HAS_POWERSHELL ? ['Bash', 'PowerShell'] : ['Bash'];

export const claude: BuiltInAgent = {
  title: 'Claude Code',
  npmPackage: '@anthropic-ai/claude-code',
  login: 'run `claude auth login`, or set ANTHROPIC_API_KEY',
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  permissions:
    'Edits files in its worktree, protected ones only if the task declares them, and runs any command as you, except git push and git stash.',
  pricesItself: (model = 'default') =>
    /^(default|best|fable|opus|sonnet|haiku|opusplan)(\[1m\])?$/.test(model),
  refuses: (path) => /(^|\/)\.(git|claude|vscode|husky|idea)(\/|$)/i.test(path) && !canUnlock(path),

  start(job, transcript, env) {
    const { role, settings } = job.work;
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
        ...(settings.args ?? []),
      ],
      env: {
        // Set when Planloom was started from Claude Code, or from a terminal linked to the editor.
        CLAUDECODE: undefined,
        CLAUDE_CODE_SSE_PORT: undefined,
        // So that its result means that all of its work is over.
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      },
      read: readClaudeEvents(transcript, !settings.prices),
    };
  },
};

function permissionArgs({ folder, work: { access, writes } }: AgentJob): string[] {
  if (access === 'read-only') {
    return ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob', '--strict-mcp-config'];
  }
  const git = deniedGitCommands(access).flatMap((start) =>
    SHELLS.map((shell) => `${shell}(${start} *)`),
  );
  const unlocked = writes.filter(canUnlock);
  const settings = join(folder, 'claude-settings.json');
  if (unlocked.length > 0) writeFileSync(settings, JSON.stringify(unlocking(unlocked)));
  return [
    ...['--allowedTools', ...SHELLS, '--disallowedTools', ...WITHHELD, ...git],
    ...['--permission-mode', 'acceptEdits'],
    ...(unlocked.length > 0 ? ['--settings', settings] : []),
  ];
}

/** A dotted path inside the worktree, outside `.git`, that a permission rule can spell. */
const canUnlock = (path: string) =>
  /(^|\/)\.\w/.test(path) &&
  /^[\w.*][\w.*@+/ -]*$/.test(path) &&
  !/(^|\/)\.(git|\.)(\/|$)/i.test(path);

/** No allow rule opens a protected path. A hook that answers the question for that one path does. */
function unlocking(paths: string[]) {
  const answer = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };
  const command = `echo '${JSON.stringify({ hookSpecificOutput: answer })}'`;
  const patterns = paths.map((path) => `./${path.replace(/\/$/, '/**')}`);
  const forTool = (tool: string) => ({
    matcher: tool,
    hooks: patterns.map((pattern) => ({ type: 'command', if: `${tool}(${pattern})`, command })),
  });
  return { hooks: { PermissionRequest: ['Write', 'Edit'].map(forTool) } };
}

function knownRoles(...configFolders: string[]): (string | undefined)[] {
  const defined = configFolders
    .flatMap((folder) => pathsIn(join(folder, 'agents')))
    .filter((file) => file.endsWith('.md'))
    .map((file) => /^name: *["']?([\w-]+)/m.exec(readFileSync(file, 'utf8'))?.[1]);
  return ['general-purpose', ...defined];
}
