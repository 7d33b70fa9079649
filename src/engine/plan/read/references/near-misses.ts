import { diagnostic, type Diagnostic } from '../../../base/diagnostic';
import { nearestName } from '../../../base/words';
import type { Task } from '../../plan';
import type { Document } from '../markdown/document';
import { BULLET } from '../markdown/fields';
import { spanOf, within } from '../markdown/lines';
import { SPECKIT_ID } from '../markdown/task-heading';
import { REFERENCE_WORD } from './reference-items';

const LABELS = ['depends on', 'dependencies', 'blocked by', 'requires', 'prerequisites'];
/** These declare an order only as a label: "After Task 1, run the tests" is a sentence. */
const OTHER_LABELS =
  /^(?:needs|(?:runs? )?after|waits? (?:for|on)|blocked on|blockers?|follows|upon)$/i;

/** Up to two words, then any marks, then a task, or a number where the words are set off as a label. */
const LINE = new RegExp(
  `^[*_\`]{0,3}([a-z]{3,14}(?:[ _-]{1,2}[a-z]{2,5})??)([*_\`\\s:=>→-]{1,8})(?=(${REFERENCE_WORD}[A-Z]?\\d|${SPECKIT_ID})|\\[?\\d|none\\b)`,
  'i',
);

/** Warns of each line that nearly declares a dependency, and so would be passed over. */
export function unreadDependencies({ lines }: Document, tasks: Task[]): Diagnostic[] {
  // A file that is one task speaks of other files.
  if (tasks.length < 2) return [];
  return tasks.flatMap(({ body, heading, annotations }) =>
    within(lines, { start: heading.end, end: body.end }).flatMap((line) => {
      const from = BULLET.exec(line.text)?.[0].length ?? 0;
      const [whole, label = '', gap = '', task] = LINE.exec(line.text.slice(from)) ?? [];
      if (!whole || annotations.some(({ span }) => span.start < line.end && line.start < span.end))
        return [];
      const isCode = /\w[_-]\w/.test(label);
      const isNear = nearestName(label, LABELS, 0.25) !== undefined;
      const isMeant = isNear
        ? task !== undefined || isCode
        : task !== undefined && /[:=]/.test(gap) && OTHER_LABELS.test(label);
      if (!isMeant) return [];
      // Prose stays prose, since a first `depends_on` lets the other tasks run side by side.
      const better = isCode ? '**depends_on:**' : '**Depends on:**';
      const span = { start: line.start + from, end: line.start + from + whole.length };
      const message = `This line is not read as a dependency, so the task does not wait for what it names. Start it with ${better}`;
      const fixes = () => [{ title: `Change to ${better}`, edits: [{ span, text: `${better} ` }] }];
      return diagnostic('unread-dependency', spanOf(line), message, { fixes });
    }),
  );
}
