// Generated from schemas/execution-mode.schema.json by `npm run generate`. Do not edit.

export interface RawBlock {
  /** `solo` runs one task at a time. `team` runs the workstreams side by side. */
  mode: 'solo' | 'team';
  /** Opens pull requests after the run: one for the whole plan, or one for each workstream. Without this key, nothing is pushed. */
  pr_strategy?: 'bundled' | 'one-per-workstream';
  /** The parts of a team, at most four in a wave. A solo plan ignores them. */
  workstreams?: RawWorkstream[];
  /** Another place for the workstreams: their list, or a block that holds `workstreams`. */
  team?:
    | RawWorkstream[]
    | {
        /** The same as `pr_strategy` at the top. */
        pr_strategy?: 'bundled' | 'one-per-workstream';
        /** The same as `workstreams` at the top. */
        workstreams?: RawWorkstream[];
      };
}
/** A part of the plan that owns its files, and runs its tasks in order. */
export interface RawWorkstream {
  /** The name by which `blocked_by` and `blocks` refer to this workstream. */
  id?: string;
  /** Stands in for `id`. Beside an `id`, it is the workstream's title. */
  name?: string;
  /** What the workstream does. */
  description?: string;
  /** The agent that runs it, or a role for the run's agent. */
  subagent_type?: string;
  /** The files, folders and globs that it may write. Workstreams that can run together must share none. */
  scope: string[] | string;
  /** `in-process` workstreams share one worktree. `worktree` gives this one its own, which is safer. */
  isolation: 'in-process' | 'worktree';
  /** The workstreams that must land before this one starts. */
  blocked_by?: string[] | string;
  /** The workstreams that wait for this one. */
  blocks?: string[] | string;
  /** The ids of its tasks. Without this key, it takes the tasks whose files lie in its scope. */
  tasks?: string[] | string;
}
