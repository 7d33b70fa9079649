import { canReopen } from '../../agents/inspect';
import { usesContainers } from '../core/runner';
import type { RunView, TaskView } from './run-view';

/** What puts a person in a task's worktree. A front end starts it in a terminal. */
export interface Opening {
  run: string;
  task: string;
  agent: string;
  /** Null for an agent that keeps no session. The command is then the user's shell. */
  session: string | null;
  command: string[];
  /** The command as a person would type it. */
  line: string;
  folder: string;
  /** The whole environment, without what would tie the agent to the user's checkout. */
  env: NodeJS.ProcessEnv;
}

/** Why a person cannot take the task over now. Null when they can. */
export function whyNotOpened({ status, spec }: RunView, task: TaskView): string | null {
  const { id, agent, state, worktree } = task;
  if (task.manual) return `Task ${id} is for a person, so it has no agent.`;
  if (state === 'merged') return `Task ${id} has landed. Tell its agent what to change.`;
  if (state === 'running' || task.reviewing) return `Task ${id} is running. Stop it first.`;
  if (status === 'running' && state !== 'interrupted' && task.commands.includes('stop'))
    return `Task ${id} is about to go on by itself. Stop it first.`;
  if (!worktree)
    return `Task ${id} ${task.attempt > 0 ? 'has no worktree left' : 'has not started'}.`;
  if (!canReopen(agent, spec.config)) return null;
  const instead = `Edit its work in ${worktree}, or tell its agent what to change.`;
  if (usesContainers(spec.config))
    return `The session of task ${id} is in its container, where it cannot be opened. ${instead}`;
  return task.session ? null : `The agent of task ${id} has begun no session. ${instead}`;
}
