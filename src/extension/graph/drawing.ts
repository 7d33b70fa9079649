import { criticalPath, taskLabel } from '../../engine/api/basics';
import type { Edge, Graph, Workstream } from '../../engine/api/plans';
import type { TaskStatus, TaskView } from '../../engine/api/runs';

export interface DrawnTask {
  id: string;
  name: string;
  needs: Edge[];
  done: boolean;
}

/**
 * The part of a graph that a page draws. It has no text offsets, so most edits do not change it.
 */
export interface Drawing {
  tasks: DrawnTask[];
  tiers: string[][];
  /** Empty unless the plan runs as a team. */
  workstreams: Workstream[];
  criticalPath: string[];
}

export function drawingOf({ mode, tasks, tiers, workstreams }: Graph): Drawing {
  return {
    tasks: tasks.map(({ id, name, needs, done }) => ({ id, name, needs, done })),
    tiers,
    workstreams: mode === 'team' ? workstreams : [],
    criticalPath: criticalPath(tasks.filter(({ done }) => !done)),
  };
}

/** Returns the reason for a dependency, or null if it is only that `depends_on` names the task. */
export const reasonOf = ({ id, reason, why }: Edge) =>
  reason === 'declared' && why.endsWith(` names ${taskLabel(id)}`) ? null : why;

interface Stretch {
  from: number;
  to: number;
  label: string;
}

export interface TaskProgress {
  id: string;
  state: TaskStatus;
  /** The state in the words of the runs view. */
  label: string;
  /** Why it failed, or what its agent did last. */
  note: string | null;
  /** Milliseconds from the start of the run. Null until the task starts. */
  time: Stretch | null;
  /** What it spent that time on, in order. */
  spans: (Stretch & { kind: TaskView['spans'][number]['kind'] })[];
}

export interface RunProgress {
  tasks: TaskProgress[];
  elapsedMs: number;
  elapsed: string;
}

/** `plan` is the text as it is now; `run` is what was approved, with its states. */
export type Source = 'plan' | 'run';

export interface GraphModel {
  /** The plan's URI, which the page keeps for after a reload. */
  plan: string;
  title: string;
  summary: string;
  errors: { message: string; line: number }[];
  drawing: Drawing;
  hasRun: boolean;
  /** Set while the run is shown. */
  run: RunProgress | null;
}

export type GraphRequest =
  | { do: 'go-to-task'; id: string }
  | { do: 'go-to-line'; line: number }
  | { do: 'show'; source: Source };
