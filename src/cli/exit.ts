import { Refusal } from '../engine/base/refusal';

export const EXIT = {
  done: 0,
  /** `check` found errors, or a run halted. */
  failed: 1,
  /** Nothing was started. */
  refused: 2,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** The user declined to approve. It ends the command, but is not printed as an error. */
export class Declined extends Refusal {
  constructor() {
    super('Not approved. Nothing was started.');
  }
}
