import { MarkupKind, type Hover } from 'vscode-languageserver';
import {
  contains,
  count,
  listOf,
  slice,
  taskLabel,
  tasksLabel,
  titleOf,
  type Schema,
  type Span,
} from '../../engine/api/basics';
import {
  describeAllowed,
  lineEnd,
  lineStart,
  resolveReference,
  schemaAt,
  spanAt,
  tiersLeft,
  type Graph,
  type GraphTask,
  type Target,
  type Workstream,
} from '../../engine/api/plans';
import { escapeMarkdown, toRange } from '../convert';
import { occurrencesAt } from '../occurrences';
import type { OpenFile, OpenPlan } from '../open-files';
import { yamlBlockAt, yamlCursor } from '../yaml-cursor';

type Found = { value: string; span: Span } | undefined;

export function hover(file: OpenFile, offset: number): Hover | null {
  const found =
    (file.kind === 'plan'
      ? (describeNameAt(file, offset) ?? describeLabelAt(file, offset))
      : undefined) ?? describeSettingAt(file, offset);
  if (!found?.value) return null;
  return {
    contents: { kind: MarkupKind.Markdown, value: found.value },
    range: toRange(file.document, found.span),
  };
}

function describeNameAt({ plan, graph }: OpenPlan, offset: number): Found {
  const { here } = occurrencesAt(plan, offset);
  if (!here) return undefined;
  if (here.kind === 'workstream') {
    const workstream = graph.workstreams.find(({ id }) => id === here.id);
    return workstream && { value: describeWorkstream(workstream), span: here.span };
  }
  const targets = resolveReference(plan, { id: here.id, name: undefined });
  const target = targets.find(({ heading }) => contains(heading, offset)) ?? targets[0];
  return target && { value: describeTarget(target, graph), span: here.span };
}

/** What each of a task's labelled lines means. */
export const LABELS: Record<string, string> = {
  depends_on: 'The tasks that must land before this one starts, or `none`.',
  lands_with:
    'A later task that this one lands together with, because it cannot pass `verify` alone. The tasks between them build on its work, and `verify` checks them as a group.',
  check:
    'A command, in backticks, that must pass before this task lands. It runs in addition to `verify`, and is shown when you approve the run.',
  agent: 'The agent that carries out this task. With `human`, the run waits for you to do it.',
};

const LABEL = new RegExp(`\\*\\*(${Object.keys(LABELS).join('|')})(?::\\*\\*|\\*\\*:)`, 'gi');

function describeLabelAt({ plan: { text, tasks } }: OpenPlan, offset: number): Found {
  const task = tasks.find(({ body }) => contains(body, offset));
  if (!task || task.codeBlocks.some(({ span }) => contains(span, offset))) return undefined;
  const start = lineStart(text, offset);
  const labels = [...text.slice(start, lineEnd(text, offset)).matchAll(LABEL)];
  return labels
    .map(({ 0: label, 1: name = '', index }) => ({
      value: LABELS[name.toLowerCase()] ?? '',
      span: spanAt(start + index, label),
    }))
    .find(({ span }) => contains(span, offset));
}

function describeSettingAt(file: OpenFile, offset: number): Found {
  const text = file.document.getText();
  const block = yamlBlockAt(file, offset);
  const cursor = block && yamlCursor(text, block.span, offset, block.schema);
  if (!cursor || cursor.word.start === cursor.word.end) return undefined;
  const { on, path, word } = cursor;
  const schema = schemaAt(block.schema, on === 'key' ? [...path, slice(text, word)] : path);
  return schema?.description ? { value: describeSetting(schema), span: word } : undefined;
}

// The functions below build the Markdown for hovers and completion details.

const MOST_NEEDS = 12;

const strong = (text: string) => `**${escapeMarkdown(text).trim()}**`;
const fact = (label: string, text: string) => text && `${label}: ${escapeMarkdown(text)}`;
const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('\n\n');

function describeTarget(target: Target, graph: Graph): string {
  const title = strong(titleOf(target));
  if ('leaves' in target) return paragraphs(title, fact('A group of', tasksLabel(target.leaves)));
  const task = graph.tasks.find(({ id }) => id === target.id);
  if (!task) return title;
  const tiers = tiersLeft(graph);
  const tier = tiers.findIndex((ids) => ids.includes(task.id));
  const standing = [
    task.done ? 'done, so a run skips it' : tier >= 0 && `tier ${tier + 1} of ${tiers.length}`,
    task.workstream !== null && `workstream ${escapeMarkdown(task.workstream)}`,
  ];
  const dependents = graph.tasks.filter(({ needs }) => needs.some(({ id }) => id === task.id));
  return paragraphs(
    [title, ...standing].filter(Boolean).join(' · '),
    describeNeeds(task, graph),
    dependents.length > 0 && fact('Needed by', tasksLabel(dependents.map(({ id }) => id))),
    task.landsWith && fact('Lands with', `${taskLabel(task.landsWith.id)} (${task.landsWith.why})`),
    fact('Must pass', listOf(task.checks ?? [])),
    fact('Writes', listOf(task.writes)),
  );
}

function describeNeeds({ needs }: GraphTask, graph: Graph): string {
  if (needs.length === 0) return 'Waits for nothing.';
  const lines = needs.slice(0, MOST_NEEDS).map(({ id, why }) => {
    const name = graph.tasks.find((task) => task.id === id)?.name ?? '';
    return `- ${strong(titleOf({ id, name }))} — ${escapeMarkdown(why)}`;
  });
  if (needs.length > MOST_NEEDS) lines.push(`- and ${count(needs.length - MOST_NEEDS, 'other')}`);
  return `Waits for:\n${lines.join('\n')}`;
}

function describeWorkstream(workstream: Workstream): string {
  const { id, wave, isolation, blockedBy, tasks, scope } = workstream;
  return paragraphs(
    `${strong(`Workstream ${id}`)} · wave ${wave + 1} · ${isolation}`,
    fact('Waits for', listOf(blockedBy)) || 'Waits for no other workstream.',
    tasks.some((task) => task !== id) && fact('Runs', tasksLabel(tasks)),
    fact('Scope', listOf(scope)),
  );
}

export function describeSetting(schema: Schema): string {
  const allowed = !schema.properties && describeAllowed(schema);
  const isPlain = schema.default !== undefined && typeof schema.default !== 'object';
  const byDefault = isPlain ? ` Default: \`${schema.default as string}\`.` : '';
  return paragraphs(schema.description, allowed && `Takes ${allowed}.${byDefault}`);
}
