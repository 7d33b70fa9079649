import type { AgentWork } from '../agent';

/** These reach past the worktree: every worktree of a repository shares one stash. */
const NEVER = ['push', 'stash'];

/** `-C` and `-c` would put any of the others out of a rule's sight. */
const WRITING = `add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore
  revert rm switch update-index update-ref worktree -C -c`.split(/\s+/);

/** The beginnings of the git commands that an agent is denied. */
export const deniedGitCommands = (access: AgentWork['access']) =>
  [...NEVER, ...(access === 'edit' ? [] : WRITING)].map((command) => `git ${command}`);

/** The denied git command that a command line holds, if it holds one. */
export function deniedGitCommandIn(line: string, access: AgentWork['access']): string | undefined {
  // Where a command can begin: after an operator, `sh -c`, a keyword or a variable's assignment.
  const start = String.raw`(^|[\n;&|({\x60]|sh -l?c ['"]?)\s*((then|do|else|\w+=\S*)\s+)*`;
  return deniedGitCommands(access).find((command) =>
    new RegExp(`${start}${command.replace(' ', '\\s+')}(?![\\w-])`).test(line),
  );
}
