import { parser } from '@lezer/markdown';
import { lineEnd } from '../graph/edits';
import type { CodeBlock, Plan, Span, Task } from '../plan';
import { slice } from '../text';
import type { WrittenWorkstream } from './block';

// The tasks that stand for a solo plan, or a workstream, that has none.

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
  const sections: { level: number; subjects: string[]; heading: Span; body: Span }[] = [];
  const codeBlocks: CodeBlock[] = [];
  const open: typeof sections = [];
  // Spaces keep the offsets, and the parser knows neither character.
  parser.parse(text.replace(/[\r\uFEFF]/g, ' ')).iterate({
    enter({ name, from: start, node }) {
      const level = Number(/^ATXHeading(\d)/.exec(name)?.[1]);
      if (level) {
        while ((open.at(-1)?.level ?? 0) >= level)
          Object.assign(open.pop()?.body ?? {}, { end: start });
        const heading = { start, end: lineEnd(text, start) };
        const subjects = subjectsOf(slice(text, heading));
        const section = { level, subjects, heading, body: { start, end: text.length } };
        sections.push(section);
        open.push(section);
      } else if (name === 'FencedCode') {
        const parts = (kind: string) =>
          node.getChildren(kind).map(({ from, to }) => text.slice(from, to));
        const [language = ''] = parts('CodeInfo').join('').toLowerCase().split(/\s/);
        const code = parts('CodeText').join('').replaceAll('\r', '');
        codeBlocks.push({ language, code, span: { start, end: node.to } });
      }
    },
  });
  return { sections, codeBlocks };
}

/** What a heading may be about: `api` for "## Workstream `api`: the routes". */
function subjectsOf(heading: string): string[] {
  const words = heading.toLowerCase().replace(/[#*`]/g, '').trim();
  const bare = words.replace(/^workstream\b[\s:]*|\sworkstream$/g, '');
  return [words, bare, ...bare.split(/[:：()]|\s[-–—]\s/)].map((subject) => subject.trim());
}
