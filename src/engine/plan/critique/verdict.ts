import type { Fix } from '../../base/diagnostic';

/** The mechanical verdict on a plan's solo or team call. */
export interface Critique {
  verdict: 'keep' | 'go-solo' | 'go-team';
  /** One sentence. */
  summary: string;
  reasons: string[];
  /** The edit that follows the verdict. */
  fix: Fix | null;
  /** The edits that switch the plan at the gate. Null where it is so already, or cannot be. */
  toSolo: Fix | null;
  toTeam: Fix | null;
}
