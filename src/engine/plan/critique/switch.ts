import { uniqueBy } from '../../base/collections';
import type { Fix } from '../../base/diagnostic';
import { lineEnding, slice, type TextEdit } from '../../base/text';
import { insertAt } from '../graph/edits';
import type { GraphTask } from '../graph/graph';
import { pathKey, ROOT } from '../paths';
import type { Plan } from '../plan';
import { readDocument } from '../read/markdown/document';
import { lineStart } from '../read/markdown/lines';
import { readExecutionMode, yamlText, goSolo, type ExecutionMode } from '../team/block';
import type { Wave } from './groups';

// The edits that change a plan's mode. Their callers check that the result is valid.

export function soloEdits(plan: Plan): Fix[] {
  const { block } = readExecutionMode(plan);
  if (block) return block.mode === 'team' ? [goSolo(block)] : [];
  const edits = [newSection(plan, ['mode: solo'])];
  return plan.executionModeSection ? [] : [{ title: 'Go solo', edits }];
}

/** The best first: a team that the block still holds, then one made of `waves`. */
export function teamEdits(plan: Plan, waves: Wave[]): Fix[] {
  const { block } = readExecutionMode(plan);
  if (plan.executionModeSection && block?.mode !== 'solo') return [];
  const fixes: Fix[] = [];
  if (block && block.workstreams.length > 0) {
    fixes.push({ title: 'Go team', edits: [{ span: block.modeSpan, text: 'team' }] });
  }
  if (waves.length > 0) {
    const lines = workstreamLines(waves);
    const edits = block
      ? intoBlock(plan, block, lines)
      : [newSection(plan, ['mode: team', ...lines])];
    fixes.push({ title: 'Write the team block', edits });
  }
  return fixes;
}

function newSection({ text }: Plan, yaml: string[]): TextEdit {
  // A fence that is never closed would swallow the section.
  const last = readDocument(text).fences.at(-1);
  const unclosed = last && !last.close ? /`{3,}|~{3,}/.exec(slice(text, last)) : null;
  const lines = [...(unclosed ?? []), '', '## Execution Mode', '', '```yaml', ...yaml, '```', ''];
  const eol = lineEnding(text);
  return insertAt(text.length, (text.endsWith('\n') ? '' : eol) + lines.join(eol));
}

function intoBlock(plan: Plan, block: ExecutionMode, lines: string[]): TextEdit[] {
  const { text, executionModeSection: { yaml } = { yaml: block.modeSpan } } = plan;
  const written = slice(text, yaml);
  const start = yaml.start + written.search(/\S/);
  const end = yaml.start + written.trimEnd().length;
  const newLine = lineEnding(text) + text.slice(lineStart(text, start), start);
  const { source, modeSpan, prStrategy } = block;
  if (!source.has(['workstreams']) && !source.has(['team']) && text[start] !== '{') {
    return [{ span: modeSpan, text: 'team' }, insertAt(end, newLine + lines.join(newLine))];
  }
  const head = ['mode: team', ...(prStrategy ? [`pr_strategy: ${prStrategy}`] : [])];
  return [{ span: { start, end }, text: [...head, ...lines].join(newLine) }];
}

function workstreamLines(waves: Wave[]): string[] {
  const list = (items: string[]) => `[${items.map(yamlText).join(', ')}]`;
  const [lines, taken] = [['workstreams:'], new Set<string>()];
  let blockers: string[] = [];
  for (const wave of waves) {
    blockers = wave.map((tasks) => {
      const paths = uniqueBy(
        tasks.flatMap(({ writes }) => writes),
        pathKey,
      );
      const id = freeName(nameOf(tasks), taken);
      const writesAnywhere = wave.length === 1 && tasks.some(({ writes }) => writes.length === 0);
      lines.push(
        `  - id: ${yamlText(id)}`,
        `    scope: ${list(writesAnywhere ? [ROOT] : paths)}`,
        // An agent may write more than its task lists, which only a worktree keeps apart.
        '    isolation: worktree',
        ...(blockers.length > 0 ? [`    blocked_by: ${list(blockers)}`] : []),
        `    tasks: ${list(tasks.map((task) => task.id))}`,
      );
      return id;
    });
  }
  return lines;
}

/** A workstream's name, made from that of its first task. */
function nameOf([first]: GraphTask[]): string {
  const words = first?.name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !/^(a|an|the|and|of|to|for|in|into|with)$/.test(word));
  return telling.slice(0, 3).join('-').slice(0, 32) || 'workstream';
}

function freeName(name: string, taken: Set<string>): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  taken.add(free);
  return free;
}
