import { entryOf, unique } from '../../base/collections';
import type { PlanContext } from '../graph/graph';
import { HUMAN } from '../graph/graph-task';
import { normalizePath } from '../paths';
import type { FileEntry, Plan, Task } from '../plan';
import type { Checkout } from './checkout';
import { isTestFile, pathsInProse } from './mentioned-paths';
import { cached, captures, scanTasks, type Scan } from '../scan';

/**
 * A task, with the facts that dependency inference needs. The functions in `signals/` read these.
 */
export interface Subject {
  /** Its place in the written order. */
  index: number;
  task: Task;
  scan: Scan;
  /** Its Files list or, without one, every file that its prose names. */
  writes: string[];
  /** The writes that are new files. */
  creates: string[];
  /** Whether `writes` and `creates` come from a Files list, as opposed to being guessed. */
  listsFiles: boolean;
}

/** Why `subject` should wait for `need`, which is written before it. */
export interface Evidence {
  subject: Subject;
  need: Subject;
  /** A few words about `subject`, such as "imports `db.ts`". No parentheses and no task ids. */
  reason: string;
  /** Only evidence that has a proof can produce a `hidden-dependency` warning. */
  proof?: Proof;
  /** The edge is a precaution: the text does not show that the task needs the other. */
  isGuess?: boolean;
}

/** The words in a task that prove a dependency. */
export interface Proof {
  words: string;
  /** The text just before `words`, which locates them if they also appear earlier. */
  after?: string;
  /** The phrase between the two task names in a warning, if `reason` does not fit there. */
  claim?: string;
}

/** For each task, in written order, the earlier tasks that it needs and why. */
export type Needs = Map<Subject, Map<Subject, Evidence>>;

/** For each task, the earlier tasks that its own text points to. */
export type Links = Map<Subject, Subject[]>;

export const isLinked = (subject: Subject, links: Links) => (links.get(subject)?.length ?? 0) > 0;

/** Finds one kind of evidence. */
export type Signal = (subjects: Subject[], sources: Sources) => Iterable<Evidence>;

/** What a signal can read besides the tasks. */
export type Sources = { plan: Plan; checkout: Checkout; links: Links };

/**
 * Quotes plan text for a reason. It removes the characters that would end the reason's parentheses
 * or the code span.
 */
export const quote = (text: string) => `\`${text.replace(/[`()（）\p{Cc}]/gu, '').slice(0, 60)}\``;

export interface WrittenFile {
  path: string;
  writer: Subject;
  creator: Subject | undefined;
}

/** Limits the search among files with the same name, which would be quadratic in a long plan. */
const MOST_NAMESAKES = 20;

/**
 * The files that the tasks added so far write, indexed by the key that `nameOf` gives each path.
 */
export class WrittenFiles {
  private readonly byPath = new Map<string, WrittenFile>();
  private readonly byName = new Map<string, WrittenFile[]>();

  constructor(private readonly nameOf: (path: string) => string) {}

  add(writer: Subject): void {
    for (const path of writer.writes) {
      const file = entryOf(this.byPath, path, () => {
        const creator = writer.creates.includes(path) ? writer : undefined;
        const added = { path, writer, creator };
        entryOf(this.byName, this.nameOf(path), (): WrittenFile[] => []).push(added);
        return added;
      });
      file.writer = writer;
    }
  }

  named(name: string): WrittenFile[] {
    return this.byName.get(name)?.slice(-MOST_NAMESAKES) ?? [];
  }
}

const guessedFiles = cached((scan) => {
  const sentences = `${scan.name}\n${scan.prose}`;
  const created = captures(sentences, /\b(?:creates?|new)\b[^`\n]{0,30}`([^`\s]+)`/gi);
  const paths = pathsInProse(scan);
  return {
    writes: unique(paths.map((path) => normalizePath(path))),
    creates: paths.filter((path) => created.includes(path)).map((path) => normalizePath(path)),
  };
});

export function subjectsOf(plan: Plan, { files }: PlanContext): Subject[] {
  const pathsOf = (entries: FileEntry[]) =>
    unique(entries.map(({ path }) => normalizePath(path, files?.root)));
  return scanTasks(plan).map(({ task, scan }, index) => {
    if (task.files.length === 0) {
      return { index, task, scan, ...guessedFiles(scan), listsFiles: false };
    }
    const writes = pathsOf(task.files.filter(({ action }) => action !== 'read'));
    const creates = pathsOf(task.files.filter(({ action }) => action === 'create'));
    return { index, task, scan, writes, creates, listsFiles: true };
  });
}

export const isForPerson = ({ task }: Subject) =>
  task.agent ? task.agent.value.toLowerCase() === HUMAN : task.readsAsManual;

export const onlyTests = ({ writes, listsFiles, task }: Subject) =>
  listsFiles ? writes.length > 0 && writes.every(isTestFile) : /\btests\b/i.test(task.name);

const NOT_SOURCE = /^(|(ba|z)?sh|shell|console|powershell|te?xt|markdown|md|diff)$/;

export const showsCode = ({ task }: Subject) =>
  task.codeBlocks.some(({ language }) => !NOT_SOURCE.test(language));
