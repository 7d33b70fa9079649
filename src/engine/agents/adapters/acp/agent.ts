import type { Agent } from '../adapter';
import { isNeverEdited } from './permissions';

/** An agent that speaks ACP, with what holds for all of them. */
export const acpAgent = (
  agent: Pick<Agent, 'title' | 'program'> & { acp: string[] } & Partial<Agent>,
): Agent => ({
  install: 'as its makers describe',
  login: 'start it in a terminal',
  permissions:
    'Runs as you. When it asks, it may edit files in its worktree and run any command, except git push and git stash. What it does without asking is up to its own settings.',
  // Its own settings decide whether it asks at all.
  fixed: { read: true, web: true, mcp: true, skills: true, network: true },
  refuses: isNeverEdited,
  ...agent,
});
