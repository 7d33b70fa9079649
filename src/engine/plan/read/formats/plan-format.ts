import type { Diagnostic } from '../../../base/diagnostic';
import type { Span } from '../../../base/text';
import type { FormatName } from '../../plan';
import type { Spend } from '../limits';
import type { Document } from '../markdown/document';
import type { Heading } from '../markdown/task-heading';
import type { Section } from './section';

/** What sets one tool's plans apart. What a task's own lines say is read alike in all. */
export interface Format {
  name: FormatName;
  /** Undefined when the file is not in this format. */
  read: (outline: Outline) => Layout | undefined;
}

export interface Outline {
  document: Document;
  headings: Heading[];
  /** The sections under headings such as "Task 1". */
  headed: Section[];
  spend: Spend;
}

export interface Layout {
  /** The tasks and groups, in written order. */
  sections: Section[];
  /** A task with no Files list writes the paths that its text names. */
  pathsInProse?: boolean;
  /** Each batch waits for the one before it. Absent when the file says nothing of order. */
  batches?: Section[][];
  /** What follows the last task holds the details, so every agent is told it. */
  sharesRest?: boolean;
  /** For a file that is not Markdown: its title, and all that every agent is told. */
  frame?: { title?: string; shared: Span[] };
  diagnostics?: Diagnostic[];
}

export type NamedLayout = Layout & Pick<Format, 'name'>;
