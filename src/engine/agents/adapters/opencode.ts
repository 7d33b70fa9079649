import { abilitiesOf, type AgentWork } from '../agent';
import { acpAgent, PROTECTED_FOLDERS } from './acp/agent';
import { deniedGitCommands, WORKTREE_PERMISSIONS } from './adapter';

export const opencode = acpAgent({
  title: 'OpenCode',
  program: 'opencode',
  acp: ['acp'],
  install: 'with `npm install -g opencode-ai`',
  login: 'run `opencode auth login`',
  permissions: WORKTREE_PERMISSIONS,
  fixed: { network: true },
  open: (session) => ({ args: ['--session', session] }),

  start: ({ work }, _, env) => ({
    args: work.settings.args ?? [],
    env: {
      OPENCODE_PERMISSION: JSON.stringify(permissionsFor(work)),
      // A refused request would otherwise end the turn.
      OPENCODE_CONFIG_CONTENT:
        env.OPENCODE_CONFIG_CONTENT ?? '{"experimental":{"continue_loop_on_deny":true}}',
    },
  }),
});

/**
 * OpenCode asks for almost no permissions by default. Each key ends in `*` so that it is added
 * after the user's rules for that tool, and does not replace them.
 */
function permissionsFor(work: AgentWork) {
  const { web, mcp, skills } = abilitiesOf(work);
  const each = (patterns: string[], action: string) =>
    Object.fromEntries(patterns.map((pattern) => [`${pattern}*`, action]));
  const withheld = [
    // A sub-agent has a session, and a cost, of its own.
    'task',
    ...(work.access === 'read-only' ? ['bash', 'edit'] : []),
    ...(web ? [] : ['webfetch', 'websearch']),
    ...(skills ? [] : ['skill']),
  ];
  return {
    // An MCP tool is named `server_tool`.
    ...(!mcp && { '*_*': 'deny', 'external_directory*': 'ask' }),
    'bash*': each(deniedGitCommands(work.access), 'ask'),
    'edit*': each(
      // With a scope, OpenCode must ask about every edit, so that Planloom can check the path.
      work.scope ? [''] : ['git', ...PROTECTED_FOLDERS].map((folder) => `*.${folder}/`),
      'ask',
    ),
    ...each(withheld, 'deny'),
  };
}
