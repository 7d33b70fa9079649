import type { TaskStatus, TaskView } from '../../engine/api/runs';
import type { Drawing } from './drawing';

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
