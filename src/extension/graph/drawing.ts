import { criticalPath, taskLabel } from '../../engine/api/basics';
import type { Edge, Graph, Workstream } from '../../engine/api/plans';

export interface DrawnTask {
  id: string;
  name: string;
  needs: Edge[];
  done: boolean;
}

/** As much of a graph as a page draws. It holds no offsets, so most typing leaves it the same. */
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

/** Why a task waits. Null where that would only repeat the need: its `depends_on` names it. */
export const reasonOf = ({ id, reason, why }: Edge) =>
  reason === 'declared' && why.endsWith(` names ${taskLabel(id)}`) ? null : why;
