import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { AgentWork } from '../agent';
import type { BuiltInAgent } from './adapter';
import { readGeminiEvents } from './gemini-events';
import { deniedGitCommands } from './git-commands';

const PROTECTED_FOLDER = /(^|\/)(\.git|\.gemini|\.vscode|node_modules)(\/|$)/i;
const ENV_FILE = /(^|\/)\.env(\.(?!example$|sample$|template$|dist$)[^/]*)?$/i;
const BUILD_FILE =
  /(^|\/)(package(-lock)?\.json|pnpm-lock\.yaml|yarn\.lock|setup\.(py|cfg)|pyproject\.toml|go\.(mod|sum)|Cargo\.(toml|lock)|pom\.xml|(build|settings)\.gradle(\.kts)?|(Docker|Container|[Mm]ake|GNUmake)file|CMakeLists\.txt|BUILD|WORKSPACE)$|\.(bzl|bazel|mk|cmake)$/;

export const gemini: BuiltInAgent = {
  title: 'Gemini CLI',
  npmPackage: '@google/gemini-cli',
  login: 'run `gemini` and sign in, or set GEMINI_API_KEY',
  keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  permissions:
    'Edits files in its worktree, fetches web pages, and runs any command as you, except git push and git stash.',
  refuses: (path) => [PROTECTED_FOLDER, ENV_FILE, BUILD_FILE].some((pattern) => pattern.test(path)),

  start({ folder, cwd, work }, transcript, env) {
    const home = join(env.GEMINI_CLI_HOME ?? homedir(), '.gemini');
    const policy = join(folder, 'gemini-policy.toml');
    writeFileSync(policy, rulesFor(work.access).map(asToml).join('\n'));
    const { args = [] } = work.settings;
    const hasOwnMode = args.some((arg) => /^(-y|--yolo|--approval-mode(=.*)?)$/.test(arg));
    return {
      args: [
        ...['--output-format', 'stream-json', '--skip-trust'],
        // It splits the value at commas, and drops the user's policies unless they are named too.
        ...['--policy', policy.includes(',') ? relative(cwd, policy) : policy],
        ...['--policy', join(home, 'policies')],
        ...(hasOwnMode || work.access === 'read-only' ? [] : ['--approval-mode', 'auto_edit']),
        ...args,
      ],
      ...readGeminiEvents(transcript, home),
    };
  },
};

function rulesFor(access: AgentWork['access']): object[] {
  const deny = { decision: 'deny', priority: 999 };
  const shell = { toolName: 'run_shell_command' };
  // Sub-agents spend out of the cap's sight, and leaving plan mode would allow every tool.
  const withheld = ['invoke_agent', 'enter_plan_mode'];
  if (access === 'read-only') {
    const acting = [shell.toolName, 'write_file', 'replace', 'web_fetch', 'mcp_*'];
    return [{ toolName: [...withheld, ...acting], ...deny }];
  }
  return [
    { toolName: withheld, ...deny },
    { ...shell, commandPrefix: deniedGitCommands(access), ...deny },
    // The lowest priority, so that any rule of the user's comes first.
    {
      ...shell,
      decision: 'allow',
      priority: 0,
      allowRedirection: true,
      allowCommandSubstitution: true,
    },
  ];
}

const asToml = (rule: object) =>
  [
    '[[rule]]',
    ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
    '',
  ].join('\n');
