/** A task that waits for a person. */
export interface Card {
  run: string;
  task: string;
  title: string;
  /** Why it waits, as in "has a question". With several runs, its plan's title follows. */
  why: string;
  message: string;
  /** What the plan says to do, for a manual task. It is Markdown. */
  steps: string;
  /** The reviewer's findings, then the agent's concerns. */
  remarks: string[];
  /** The label of the reply box. It is null if the task has no agent to reply to. */
  reply: string | null;
  /** The card's buttons, each of which runs a command on the task. */
  actions: { label: string; command: string; primary: boolean }[];
  /** Whether a reply is being sent. */
  sending: boolean;
}

export interface WaitingModel {
  cards: Card[];
  /** What the user has written and not sent, by `keyOf`. */
  drafts: Record<string, string>;
  /** The card that the user last asked for. The page focuses it whenever `count` increases. */
  focus: { key: string; count: number } | null;
}

export type WaitingRequest = { run: string; task: string } & (
  { do: 'type' | 'reply'; text: string } | { do: 'act'; command: string }
);

export const keyOf = ({ run, task }: { run: string; task: string }) => `${run}/${task}`;
