import { resolve } from 'node:path';
import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import picomatch from 'picomatch';
import { fieldsOf, type Fields } from '../../../base/json';
import { covers } from '../../../plan/paths';
import { abilitiesOf, type AgentJob } from '../../agent';
import { deniedGitCommandIn, type Agent } from '../adapter';
import { within } from '../places';

const isNeverEdited = (path: string) => /(^|\/)\.git(\/|$)/i.test(path);

/**
 * Folders of hooks, tasks and agent settings. Files written here later run without confirmation.
 */
export const PROTECTED_FOLDERS = 'claude codex gemini opencode cursor vscode idea husky'.split(' ');
const PROTECTED = new RegExp(`(^|/)\\.(${PROTECTED_FOLDERS.join('|')})(/|$)`, 'i');

/** The fields in which a tool's input holds a file's new text. */
const NEW_TEXT = /^(contents?|(file|new)_?(text|str|string)|after|diff|patch|edits)$/i;
/** The subcommands of a text editor tool, which its input calls `command`. */
const EDITOR_COMMAND = /^(view|write|create|str_replace|insert|undo_edit)$/;
const READING_TOOL =
  /^(read|view|list|tree|search|grep|glob|analy[sz]e)([ _](file|image|directory)s?)?$/i;

/**
 * Works out what a call would do from its input. Its `kind` is only a hint for display, which some
 * agents always give as `other`, so that is used only where the input shows nothing.
 */
export function effectOf(call: ToolCallUpdate): ToolKind {
  const input = fieldsOf(call.rawInput);
  const hint = call.kind ?? 'other';
  const hasPaths = pathsOf(call).length > 0;
  const command = commandIn(input);
  if (hasPaths && EDITOR_COMMAND.test(command)) return command === 'view' ? 'read' : 'edit';
  if (command) return 'execute';
  const hasDiff = call.content?.some(({ type }) => type === 'diff');
  if (hasDiff || (hasPaths && Object.keys(input).some((key) => NEW_TEXT.test(key)))) return 'edit';
  if (typeof input.url === 'string') return 'fetch';
  if (hint !== 'other') return hint;
  // A title may read "extension: tool · subject".
  const tool = (call.name ?? call.title ?? '').split(' · ')[0]?.split(/: |__/).at(-1) ?? '';
  return hasPaths && READING_TOOL.test(tool) ? 'read' : 'other';
}

/** Why a tool call that an agent asks for is refused, or null if it is allowed. */
export function refusalOf(call: ToolCallUpdate, job: AgentJob): string | null {
  const { work, cwd } = job;
  const abilities = abilitiesOf(work);
  const paths = pathsOf(call).map((path) => resolve(cwd, path));
  const kind = effectOf(call);
  const refuseEdits = () => paths.map((path) => editRefusal(path, job)).find(Boolean) ?? null;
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
      return refuseEdits();
    case 'execute': {
      const denied = deniedGitCommandIn(commandOf(call), work.access);
      return denied ? `A task may not run ${denied}.` : null;
    }
    case 'fetch':
      return abilities.web ? null : 'The web is switched off.';
    case 'switch_mode':
      return 'Another mode could allow more than was approved.';
    case 'other':
      // A tool that Planloom does not recognise may change any file that it names.
      return abilities.mcp ? refuseEdits() : 'Other tools are switched off.';
  }
}

function editRefusal(path: string, { cwd, work }: AgentJob): string | null {
  const inside = within(cwd, path);
  if (inside === null) return `${path} is outside the worktree.`;
  if (isNeverEdited(inside)) return `${inside} belongs to git.`;
  if (work.scope && !work.scope.some((pattern) => covers(pattern, inside))) {
    return `${inside} is outside the workstream's scope.`;
  }
  const declared = work.writes.map((write) => write.replace(/\/$/, '/**'));
  const isDeclared =
    declared.includes(inside) || picomatch.isMatch(inside, declared, { dot: true });
  return PROTECTED.test(inside) && !isDeclared
    ? `${inside} is protected, and the task does not declare it.`
    : null;
}

export function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  const named = Object.entries(fieldsOf(rawInput)).filter(([key]) =>
    /^((file|dir)_?)?path$|^file_?name$/i.test(key),
  );
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === 'diff' ? part.path : [])),
    ...named.flatMap(([, path]) => (typeof path === 'string' ? path : [])),
  ];
}

const commandIn = ({ command, cmd }: Fields) =>
  [command ?? cmd]
    .flat()
    .filter((word) => typeof word === 'string')
    .join(' ');

export const commandOf = ({ rawInput, title }: ToolCallUpdate) =>
  commandIn(fieldsOf(rawInput)) || (title ?? '');

/** Defines an agent that speaks ACP, filling in the defaults that all such agents share. */
export const acpAgent = (
  agent: Pick<Agent, 'title' | 'program'> & { acp: string[] } & Partial<Agent>,
): Agent => ({
  install: 'as its makers describe',
  login: 'start it in a terminal',
  permissions:
    'Runs as you. Its own settings decide what it does without asking, so Planloom cannot promise any restriction.',
  // The agent's own settings decide whether it asks for permission at all.
  fixed: { read: true, web: true, mcp: true, skills: true, network: true },
  refuses: isNeverEdited,
  ...agent,
});
