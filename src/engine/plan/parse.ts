import { diagnostic } from '../base/diagnostic';
import { isPlan, looksLikePlan } from './detect';
import { EMPTY_PLAN, type Plan } from './plan';
import { findLayout } from './read/formats/formats';
import { likenessToPlan } from './read/formats/signs';
import { headingSections } from './read/formats/task-headings';
import { entryAllowance, isTooLong, TooLarge } from './read/limits';
import { brokenFenceWarnings } from './read/markdown/broken-fences';
import { readDocument } from './read/markdown/document';
import { findHeadings } from './read/markdown/outline';
import { unreadDependencies } from './read/references/reference-items';
import { sharedSpans } from './read/shared-text';
import { readTasks } from './read/tasks';
import { unreadTasks } from './read/unread-tasks';
import { plainText } from './read/vocabulary';

/** Parses a plan. It never throws: text that is not a plan gives a plan with no tasks. */
export function parsePlan(text: string): Plan {
  try {
    return readPlan(text);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return {
      ...EMPTY_PLAN,
      text,
      isPlan: looksLikePlan(text),
      diagnostics: [diagnostic('too-large', error.span, error.message)],
    };
  }
}

function readPlan(text: string): Plan {
  if (isTooLong(text)) {
    throw new TooLarge(
      { start: 0, end: 0 },
      'This plan is larger than 16 MB. Split it into several plans.',
    );
  }
  const document = readDocument(text);
  const headings = findHeadings(document);
  const spend = entryAllowance();
  const headed = headingSections(document.prose, headings);
  const layout = findLayout({ document, headings, headed, spend });
  const { sections, frame } = layout;
  const titled = headings.find(({ level, task }) => level === 1 && !task);
  const title = frame ? frame.title : titled && plainText(titled.title);
  const { tasks, groups } = readTasks(document, layout, title, spend);
  return {
    text,
    format: layout.name,
    // A note called "Plan" whose numbered parts prove to be no tasks is only a note.
    isPlan:
      isPlan(document) &&
      (sections.length > 0 || !!document.executionMode || likenessToPlan(document) !== 'loose'),
    title,
    tasks,
    groups,
    shared: sharedSpans(document, headings, layout),
    executionModeSection: document.executionMode,
    diagnostics: [
      ...(layout.diagnostics ?? []),
      ...(frame
        ? []
        : [
            ...brokenFenceWarnings(document, sections),
            ...unreadTasks(document, headings, layout),
            ...unreadDependencies(document, tasks),
          ]),
    ],
  };
}
