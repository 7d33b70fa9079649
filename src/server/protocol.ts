// What the server and the extension agree on beyond the standard protocol.

export interface InitializationOptions {
  /** Set by Planloom's own extension, which gets links and commands that only VS Code knows. */
  extension?: boolean;
}

export const isExtension = (client: { initializationOptions?: unknown } | undefined) =>
  (client?.initializationOptions as InitializationOptions | undefined)?.extension === true;

/** The commands of the code lenses and code actions. Each takes the plan's URI as a string. */
export const RUN_PLAN = 'planloom.runPlan';
export const SHOW_GRAPH = 'planloom.showGraph';
export const ANNOTATE_PLAN = 'planloom.annotatePlan';
export const DRAFT_FROM_FILE = 'planloom.draftFromFile';

/**
 * Notifies the server that the user has run a plan command on a document. Its parameter is `{ uri
 * }`.
 */
export const CHOSE_PLAN = 'planloom/chosePlan';
