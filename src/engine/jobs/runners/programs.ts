import { KNOWN } from '../../agents/adapters/known';
import type { AgentSettings } from '../../plan/config/config';

/** What an image needs for an agent. A program given by its path may lie in the worktree instead. */
export function programsFor(agent: string, { command }: AgentSettings = {}): string[] {
  const program = command?.[0] ?? KNOWN.get(agent)?.program ?? 'sh';
  return program.includes('/') ? [] : [program];
}
