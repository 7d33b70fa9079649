import { abilitiesOf } from '../abilities';
import type { AgentWork } from '../agent';
import { acpAgent } from './acp/agent';
import { deniedGitCommands } from './git-commands';

export const opencode = acpAgent({
  title: 'OpenCode',
  program: 'opencode',
  acp: ['acp'],
  install: 'with `npm install -g opencode-ai`',
  login: 'run `opencode auth login`',
  permissions:
    'Edits files in its worktree, and runs any command as you, except git push and git stash.',
  fixed: { mcp: true, network: true },
  open: (session) => ['--session', session],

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

/** It asks for almost nothing by default. These only narrow the user's own rules. */
function permissionsFor(work: AgentWork) {
  const { web, skills } = abilitiesOf(work);
  const git = deniedGitCommands(work.access).map((start) => [`${start} *`, 'ask'] as const);
  // A sub-agent has a session, and a cost, of its own.
  const withheld = [
    'task',
    ...(web ? [] : ['webfetch', 'websearch']),
    ...(skills ? [] : ['skill']),
  ];
  if (work.access === 'read-only')
    return { '*': 'deny', read: 'allow', grep: 'allow', glob: 'allow', edit: 'deny', bash: 'deny' };
  return {
    bash: Object.fromEntries(git),
    ...Object.fromEntries(withheld.map((tool) => [tool, 'deny'] as const)),
  };
}
