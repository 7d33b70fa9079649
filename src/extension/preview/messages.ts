export interface Notes {
  title: string;
  lines: string[];
}

export interface NamedTask {
  id: string;
  name: string;
}

/** A task's new `depends_on`. `line` counts from 0, in the proposed text. */
export type AddedLine = NamedTask & { value: string; line: number };

/** What is proposed for a plan, in words. */
export interface Explanation {
  summary: string;
  notes: Notes[];
  /** Null when there is no edit to compare with. */
  tiers: { before: string[][]; after: NamedTask[][] } | null;
  added?: AddedLine[];
}

export interface PreviewModel extends Explanation {
  title: string;
  /** The label of the button that makes the edit, if there is one to make. */
  apply: string | null;
  /** Increases with each suggestion, so that only the edit that the user saw can be applied. */
  version: number;
  /** The agent that can be asked for a second opinion. */
  agent: string | null;
  /** The agent's latest activity while it is being asked, and otherwise null. */
  asking: string | null;
  failure: string | null;
}

export type PreviewRequest =
  | { do: 'apply'; version: number }
  | { do: 'go-to-line'; line: number }
  | { do: 'close' | 'ask' | 'stop' };
