import type { Plan, Task } from '../plan';
import type { Checkout } from './checkout';
import type { Scan } from './scan';

/** A task as the signals see it. */
export interface Subject {
  /** Its place in the written order. */
  index: number;
  task: Task;
  scan: Scan;
  /** Its Files list or, without one, every file that its prose names. */
  writes: string[];
  /** The writes that are new files. */
  creates: string[];
  /** Whether the two lists above are the author's own, and no guess. */
  listsFiles: boolean;
}

/** Why `subject` should wait for `need`, which is written before it. */
export interface Evidence {
  subject: Subject;
  need: Subject;
  /** A few words about `subject`, such as "imports `db.ts`". No parentheses and no task ids. */
  reason: string;
  /** Only evidence with a proof is worth a warning. */
  proof?: Proof;
}

/** The words in a task that prove a need. */
export interface Proof {
  words: string;
  /** Text that leads up to them, since the same words may stand earlier and prove nothing there. */
  after?: string;
  /** What a warning says between the two tasks' names, where the reason would not do. */
  claim?: string;
}

/** For each task, in written order, the earlier tasks that it needs and why. */
export type Needs = Map<Subject, Map<Subject, Evidence>>;

/** For each task, the earlier tasks that its own text points to. */
export type Links = Map<Subject, Subject[]>;

export const isLinked = (subject: Subject, links: Links) => (links.get(subject)?.length ?? 0) > 0;

/** Finds one kind of evidence. */
export type Signal = (subjects: Subject[], plan: Plan, checkout: Checkout) => Iterable<Evidence>;

/** Plan text as part of a reason, without the characters that would end a comment or a code span. */
export const quote = (text: string) => `\`${text.replace(/[`()（）\p{Cc}]/gu, '').slice(0, 60)}\``;
