import type { Span } from '../../base/text';
import { lineEnd } from '../graph/edits';
import type { CodeBlock, Plan, Task } from '../plan';
import { codeBlock } from '../read/markdown/code-block';
import { readDocument } from '../read/markdown/document';
import { findHeadings } from '../read/markdown/outline';
import type { WrittenWorkstream } from './block';

// Makes the single task of a solo plan that lists none.

export function planTask(plan: Plan): Task {
  const { sections, codeBlocks } = outlineOf(plan);
  const heading = sections[0]?.heading ?? { start: 0, end: lineEnd(plan.text, 0) };
  return standIn('plan', plan.title ?? 'The whole plan', heading, proseOf(plan), codeBlocks);
}

export function workstreamTasks(plan: Plan, workstreams: WrittenWorkstream[]): Task[] {
  if (workstreams.length === 0) return [];
  const { sections, codeBlocks } = outlineOf(plan);
  return workstreams.map(({ id, title, span }) => {
    const section = sections.find(({ subjects }) => subjects.includes(id.value.toLowerCase()));
    if (section) return standIn(id.value, title, section.heading, section.body, codeBlocks);
    // The text of a plan with tasks is other workstreams' work.
    return standIn(id.value, title, id.span, plan.tasks.length > 0 ? span : proseOf(plan), []);
  });
}

const standIn = (id: string, name: string, heading: Span, body: Span, code: CodeBlock[]): Task => ({
  id,
  idSpan: heading,
  name,
  heading,
  body,
  files: [],
  filesList: undefined,
  annotations: [],
  steps: [],
  codeBlocks: code.filter(({ span }) => body.start <= span.start && span.start < body.end),
  done: false,
  phase: undefined,
  context: [],
});

/** The plan, less an Execution Mode section that ends it. */
function proseOf({ text, executionModeSection: section }: Plan): Span {
  const endsPlan = section && section.span.start > 0 && text.slice(section.span.end).trim() === '';
  return { start: 0, end: endsPlan ? section.span.start : text.length };
}

function outlineOf({ text }: Plan) {
  const document = readDocument(text);
  const open: { level: number; body: Span }[] = [];
  const sections = findHeadings(document).map(({ start, end, level, title }) => {
    for (let last; (last = open.at(-1)) && last.level >= level; open.pop()) last.body.end = start;
    const body = { start, end: text.length };
    open.push({ level, body });
    return { subjects: subjectsOf(title), heading: { start, end }, body };
  });
  return { sections, codeBlocks: document.fences.map((fence) => codeBlock(document, fence)) };
}

/** What a heading may be about: `api` for "## Workstream `api`: the routes". */
function subjectsOf(heading: string): string[] {
  const words = heading.toLowerCase().replace(/[*`]/g, '').trim();
  const bare = words.replace(/^workstream\b[\s:]*|\sworkstream$/g, '');
  return [words, bare, ...bare.split(/[:：()]|\s[-–—]\s/)].map((subject) => subject.trim());
}
