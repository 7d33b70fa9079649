import * as vscode from 'vscode';
import {
  BASE_CONFLICT,
  readConflict,
  type ConflictFile,
  type ConflictView,
  type RunView,
} from '../../engine/api/runs';
import { inBackground, setContext } from '../background';
import type { Remembered } from '../remembered';
import type { RunStore } from '../run-model/store';

export interface FileInConflict {
  conflict: ConflictView;
  file: ConflictFile;
}

const keyOf = (run: string, task: string) => `${run}/${task}`;

const idsInConflict = ({ tasks, baseConflict }: RunView) => [
  ...tasks.filter(({ state }) => state === 'conflict').map(({ id }) => id),
  ...(baseConflict ? [BASE_CONFLICT] : []),
];

const stoppedAt = ({ baseConflict, endedAt }: RunView, id: string) =>
  id === BASE_CONFLICT && baseConflict ? baseConflict.since : endedAt;

/**
 * Holds the conflicts that the user has opened in this window. Other conflicts are not read,
 * because reading one starts a rebase in the task's worktree, which would disturb someone who is
 * resolving it in a terminal.
 */
export class ConflictStore implements vscode.Disposable {
  private readonly conflicts = new Map<string, ConflictView>();
  /** For each conflict, the time of the halt at which it was read. A later halt makes it stale. */
  private readonly readAt = new Map<string, string | null>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly listener: vscode.Disposable;

  readonly onDidChange = this.changed.event;

  constructor(
    private readonly runs: RunStore,
    private readonly underReview: Remembered,
  ) {
    this.listener = runs.onDidChange(() => this.follow());
  }

  get(run: string, task: string): ConflictView | undefined {
    return this.conflicts.get(keyOf(run, task));
  }

  files(): FileInConflict[] {
    return [...this.conflicts.values()].flatMap((conflict) =>
      conflict.files.map((file) => ({ conflict, file })),
    );
  }

  async read(view: RunView, task: string): Promise<ConflictView> {
    const { run, spec } = view;
    this.underReview.add(keyOf(run, task));
    this.readAt.set(keyOf(run, task), stoppedAt(view, task));
    return this.put(await readConflict(spec.checkout, run, task));
  }

  put(conflict: ConflictView) {
    this.conflicts.set(keyOf(conflict.run, conflict.task.id), conflict);
    this.changed.fire();
    return conflict;
  }

  dispose() {
    this.listener.dispose();
    this.changed.dispose();
  }

  private follow() {
    const open = new Map(
      this.runs
        .all()
        .flatMap((view) =>
          idsInConflict(view).map((id) => [keyOf(view.run, id), { view, id }] as const),
        ),
    );
    setContext(
      'planloom.hasConflict',
      [...open.values()].some(({ id }) => id !== BASE_CONFLICT),
    );
    // Reading a conflict with the base branch has no side effects, so it is read automatically.
    for (const [key, { id }] of open) if (id === BASE_CONFLICT) this.underReview.add(key);
    for (const key of this.underReview.list()) {
      const { view, id } = open.get(key) ?? {};
      if (!view || !id) {
        this.underReview.remove(key);
        this.readAt.delete(key);
        if (this.conflicts.delete(key)) this.changed.fire();
      } else if (view.status !== 'running' && this.readAt.get(key) !== stoppedAt(view, id)) {
        // If reading fails, the task's row lists no files, and a click on it shows the cause.
        inBackground(`Reading the conflict of ${key}`, this.read(view, id));
      }
    }
  }
}
