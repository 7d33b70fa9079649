import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import picomatch from 'picomatch';
import { fieldsOf } from '../../../base/json';
import { abilitiesOf, type AgentJob } from '../../agent';
import { deniedGitCommandIn, type Agent } from '../adapter';

const isNeverEdited = (path: string) => /(^|\/)\.git(\/|$)/i.test(path);

/**
 * Folders of hooks, tasks and agent settings. Files written here later run without confirmation.
 */
export const PROTECTED_FOLDERS = 'claude codex gemini opencode cursor vscode idea husky'.split(' ');
const PROTECTED = new RegExp(`(^|/)\\.(${PROTECTED_FOLDERS.join('|')})(/|$)`, 'i');

/** Why a tool call that an agent asks for is refused, or null if it is allowed. */
export function refusalOf(call: ToolCallUpdate, job: AgentJob): string | null {
  const { work, cwd } = job;
  const abilities = abilitiesOf(work);
  const paths = pathsOf(call).map((path) => resolve(cwd, path));
  const kind = call.kind ?? 'other';
  if (kind === 'think') return null;
  if (kind === 'read' || kind === 'search') {
    const roots = [cwd, ...(work.readable ?? [])];
    const outside = paths.find((path) => roots.every((root) => within(root, path) === null));
    return outside && !abilities.read ? `${outside} is outside the worktree.` : null;
  }
  if (work.access === 'read-only') return 'A review changes nothing.';
  switch (kind) {
    case 'edit':
    case 'delete':
    case 'move':
      if (paths.length === 0) return 'It does not say which file it would change.';
      return paths.map((path) => editRefusal(path, job)).find(Boolean) ?? null;
    case 'execute': {
      const denied = deniedGitCommandIn(commandOf(call), work.access);
      return denied ? `A task may not run ${denied}.` : null;
    }
    case 'fetch':
      return abilities.web ? null : 'The web is switched off.';
    case 'switch_mode':
      return 'Another mode could allow more than was approved.';
    case 'other':
      return abilities.mcp ? null : 'Other tools are switched off.';
  }
}

function editRefusal(path: string, { cwd, work }: AgentJob): string | null {
  const inside = within(cwd, path);
  if (inside === null) return `${path} is outside the worktree.`;
  if (isNeverEdited(inside)) return `${inside} belongs to git.`;
  const declared = work.writes.map((write) => write.replace(/\/$/, '/**'));
  const isDeclared =
    declared.includes(inside) || picomatch.isMatch(inside, declared, { dot: true });
  return PROTECTED.test(inside) && !isDeclared
    ? `${inside} is protected, and the task does not declare it.`
    : null;
}

/** The path from `root`, with `/`, or null if it lies outside once links are followed. */
function within(root: string, path: string): string | null {
  const inside = relative(real(root), real(path));
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? null : inside.replaceAll(sep, '/');
}

function real(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path));
}

export function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  const named = Object.entries(fieldsOf(rawInput)).filter(([key]) => /^(file_?)?path$/i.test(key));
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' ? part.path : [])),
    ...named.flatMap(([, path]) => (typeof path === 'string' ? path : [])),
  ];
}

export function commandOf({ rawInput, title }: ToolCallUpdate): string {
  const words = [fieldsOf(rawInput).command].flat().filter((word) => typeof word === 'string');
  return words.join(' ') || (title ?? '');
}

/** Defines an agent that speaks ACP, filling in the defaults that all such agents share. */
export const acpAgent = (
  agent: Pick<Agent, 'title' | 'program'> & { acp: string[] } & Partial<Agent>,
): Agent => ({
  install: 'as its makers describe',
  login: 'start it in a terminal',
  permissions:
    'Runs as you. When it asks, it may edit files in its worktree and run any command, except git push and git stash. What it does without asking is up to its own settings.',
  // The agent's own settings decide whether it asks for permission at all.
  fixed: { read: true, web: true, mcp: true, skills: true, network: true },
  refuses: isNeverEdited,
  ...agent,
});
