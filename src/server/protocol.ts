// What the server and the extension agree on beyond the standard protocol.

export interface InitializationOptions {
  /** Set by Planloom's own extension, whose editor opens a link at a line and not at a heading. */
  extension?: boolean;
}

export const isExtension = (client: { initializationOptions?: unknown } | undefined) =>
  (client?.initializationOptions as InitializationOptions | undefined)?.extension === true;

/** Sent after each check of an open Markdown file: on an edit, and when the config or files change. */
export const PLAN_CHECKED = 'planloom/planChecked';

export interface PlanChecked {
  uri: string;
  isPlan: boolean;
}

/** The commands of the code lenses. Each takes the plan's URI as a string. */
export const RUN_PLAN = 'planloom.runPlan';
export const SHOW_GRAPH = 'planloom.showGraph';
