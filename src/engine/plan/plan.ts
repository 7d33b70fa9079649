import type { Diagnostic } from '../base/diagnostic';
import type { Span, Spanned, TextEdit } from '../base/text';

export type FormatName =
  | 'markdown'
  | 'speckit'
  | 'kiro'
  | 'openspec'
  | 'gsd'
  | 'bmad'
  | 'cursor'
  | 'taskmaster'
  | 'ralph'
  | 'steps'
  | 'checklist';

export interface Plan {
  text: string;
  format: FormatName;
  /** False for ordinary Markdown, which gets no diagnostics in the editor. */
  isPlan: boolean;
  /** The tasks were guessed from a list or headings that may not be meant as tasks. */
  isGuess: boolean;
  title: string | undefined;
  /** The tasks that can run, in written order. */
  tasks: Task[];
  groups: TaskGroup[];
  /** The preamble and shared constraints: what every agent is told besides its own task. */
  shared: Span[];
  executionModeSection: ExecutionModeSection | undefined;
  /** Each task id that is written in Kiro's `waves`. */
  waveIds: Spanned<string>[];
  /** The parser's diagnostics, such as `broken-fence` and `unread-task`. */
  diagnostics: Diagnostic[];
}

export interface TaskHeading {
  id: string;
  /** Empty where the id is only the task's position. */
  idSpan: Span;
  /** Plain text, without the task word, the id or Markdown marks. */
  name: string;
  /** The heading's line, without its line ending. */
  heading: Span;
  /** From the heading to the end of the task's section. */
  body: Span;
  /** For a format without checkboxes, the edit that marks the task as finished. */
  doneMark?: TextEdit;
}

/** A task heading with task headings beneath it. A reference to it means all of its leaves. */
export interface TaskGroup extends TaskHeading {
  leaves: string[];
}

export interface Task extends TaskHeading {
  /** Other text that its agent needs: the introductions of its groups and phase, and amendments. */
  context: Span[];
  /** A task with no Files list inherits its group's. */
  files: FileEntry[];
  /** The Files list, label included. Present with no `files` when it says `None`. */
  filesList: Span | undefined;
  /**
   * Empty when the task is unannotated. `depends_on: none` is an annotation with no references. The
   * task's own annotations come first, then those of its groups, which lie outside its `body`.
   */
  annotations: Annotation[];
  steps: Step[];
  codeBlocks: CodeBlock[];
  /** It has steps, and all that are for an agent are ticked; or its format marks it as finished. */
  done: boolean;
  /** The nearest heading above that is not a task, such as "Phase 2". */
  phase: Spanned<string> | undefined;
  /** The name in its `**agent:**` line, or else in its group's, which lies outside its `body`. */
  agent?: Spanned<string>;
  /** Its own checks. Each value is the command, or empty if the text is not a single command. */
  checks?: Spanned<string>[];
  /** Its `**lands_with:**` line. */
  landsWith?: Annotation;
  /**
   * Its wording says that it is for a person. An explicit `agent` overrides this: see `isManual`.
   */
  readsAsManual?: boolean;
  /** Where a line such as `depends_on` goes, in a task that is not plain Markdown. */
  slot?: Slot;
  /** The dependencies that the plan's format implies, such as Spec Kit's phases or Kiro's waves. */
  formatNeeds?: string[];
}

export interface Slot {
  at: number;
  /** What to insert, with `{label}` and `{value}` to fill in. */
  form: string;
  /** The value goes inside a JSON or YAML string, so it must be escaped. */
  quoted?: boolean;
}

export type FileAction = 'create' | 'modify' | 'delete' | 'test' | 'write' | 'read';

export interface FileEntry {
  /**
   * The path as written, without any line suffix and with braces expanded. May be a directory or a
   * glob.
   */
  path: string;
  /**
   * `write` is any verb that does not say whether the file exists. Every action except `read`
   * counts as a write.
   */
  action: FileAction;
  span: Span;
}

export interface Annotation {
  /** From the label to the last reference or comment. */
  span: Span;
  /** What follows the label. */
  value: Span;
  references: TaskReference[];
  /** It is a `depends_on`, written for a scheduler, and not a line of prose such as "Depends on". */
  strict: boolean;
}

/** Has an id, a name or both. The members of a range such as `1-3` share one `span`. */
export interface TaskReference {
  id: string | undefined;
  /** Absent where the id is not written out, as inside a range. */
  idSpan: Span | undefined;
  name: string | undefined;
  span: Span;
}

export interface Step {
  /** The one character between the brackets. */
  box: Span;
  ticked: boolean;
  /** A step for a person, in a task for an agent. A run leaves it unticked. */
  manual?: boolean;
}

export interface CodeBlock {
  language: string;
  code: string;
  span: Span;
}

export interface ExecutionModeSection {
  heading: Span;
  /** The heading, the YAML and its fence. */
  span: Span;
  yaml: Span;
}

export const EMPTY_PLAN: Plan = {
  text: '',
  format: 'markdown',
  isPlan: true,
  isGuess: false,
  title: undefined,
  tasks: [],
  groups: [],
  shared: [],
  executionModeSection: undefined,
  waveIds: [],
  diagnostics: [],
};
