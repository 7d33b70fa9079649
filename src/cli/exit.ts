export const EXIT = {
  done: 0,
  /** `check` found errors, or a run halted. */
  failed: 1,
  /** Nothing was started. */
  refused: 2,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
