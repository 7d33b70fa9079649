export interface Notes {
  title: string;
  lines: string[];
}

/** What is proposed for a plan, in words. */
export interface Explanation {
  summary: string;
  notes: Notes[];
  /** Null when there is no edit to compare with. */
  tiers: { before: string[][]; after: string[][] } | null;
}

export interface PreviewModel extends Explanation {
  title: string;
  /** The label of the button that makes the edit, if there is one to make. */
  apply: string | null;
  /** Counts the edits shown, so that Apply can mean only the one that the user saw. */
  version: number;
  /** The agent that can be asked for a second opinion. */
  agent: string | null;
  /** Set while it works: what it did last. */
  asking: string | null;
  failure: string | null;
}

export type PreviewRequest = { do: 'apply'; version: number } | { do: 'close' | 'ask' | 'stop' };
