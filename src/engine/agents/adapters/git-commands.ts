import type { AgentWork } from '../agent';

/** These reach past the worktree: every worktree of a repository shares one stash. */
const NEVER = ['push', 'stash'];

/** `-C` and `-c` would put any of the others out of a rule's sight. */
const WRITING = `add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore
  revert rm switch update-index update-ref worktree -C -c`.split(/\s+/);

/** The beginnings of the git commands that an agent is denied. */
export const deniedGitCommands = (access: AgentWork['access']) =>
  [...NEVER, ...(access === 'edit' ? [] : WRITING)].map((command) => `git ${command}`);
