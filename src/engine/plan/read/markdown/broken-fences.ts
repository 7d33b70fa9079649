import { diagnostic, type Diagnostic, type Fix } from '../../../base/diagnostic';
import { lineEnding, type TextEdit, type Span } from '../../../base/text';
import type { TaskHeading } from '../../plan';
import type { Document } from './document';
import type { Fence } from './fences';
import { lineStart, spanOf, trimmed, within } from './lines';
import { renderedFences } from './outline';

/** One warning for each fence that makes other Markdown tools show a task as code. */
export function brokenFenceWarnings(document: Document, tasks: TaskHeading[]): Diagnostic[] {
  const broken = document.fences.filter(({ close, nested }) => !close || nested.length > 0);
  if (broken.length === 0) return [];
  const headings = tasks
    .map(({ id, heading }) => ({ id, ...heading }))
    .sort((a, b) => a.start - b.start);
  // Most broken fences end before the next task, so check that cheaply before parsing the whole
  // document.
  const hidesTask = ({ start, end }: Span, index: number) => {
    const from = headings[index - 1]?.start ?? 0;
    if (within(broken, { start: from, end: start }).length === 0) return false;
    const stretch = document.source.slice(from, end);
    return renderedFences(stretch).some((fence) => from + fence.end > start);
  };
  if (!headings.some(hidesTask)) return [];
  const hidden = renderedFences(document.source).flatMap((fence) => within(headings, fence));
  let from = 0;
  return hidden.flatMap((task) => {
    const cause = within(broken, { start: from, end: task.start }).at(-1);
    from = task.start;
    if (!cause) return [];
    const message = cause.close
      ? `This fence holds another as long as itself, so Markdown shows task ${task.id} as code. Lengthen the outer fence.`
      : `This fence is never closed, so Markdown shows task ${task.id} as code. Close it.`;
    const fix = (): Fix => ({
      title: cause.close ? 'Lengthen the fence' : 'Close the fence',
      // Another broken fence would pair with the new mark, so all are fixed at once.
      edits: broken.flatMap((fence) => repair(document, fence)),
    });
    return diagnostic('broken-fence', spanOf(cause.open), message, {
      related: [{ span: spanOf(task), message: `Task ${task.id} is still read as a task.` }],
      fixes: () => [fix()],
    });
  });
}

function repair({ text, source }: Document, fence: Fence): TextEdit[] {
  const { open, close, nested } = fence;
  const longest = nested.reduce((most, { marker }) => Math.max(most, marker.length), 0);
  const marker = open.marker.padEnd(longest + 1, open.marker);
  if (close) return [open, close].map((mark) => ({ span: spanOf(mark), text: marker }));
  const { end } = trimmed(source, fence);
  const indentation = source
    .slice(lineStart(source, open.start), open.start)
    .replace(/[^\t>]/g, ' ');
  const closing = { span: { start: end, end }, text: lineEnding(text) + indentation + marker };
  return marker === open.marker ? [closing] : [{ span: spanOf(open), text: marker }, closing];
}
