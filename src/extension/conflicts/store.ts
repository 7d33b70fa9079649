import * as vscode from 'vscode';
import type { Conflict, ConflictFile } from '../../engine/run/conflict';
import { readConflict } from '../../engine/run/resolve';
import type { RunView } from '../../engine/run/view';
import type { RunStore } from '../runs/store';

export interface FileInConflict {
  conflict: Conflict;
  file: ConflictFile;
}

const keyOf = (run: string, task: string) => `${run}/${task}`;

/** The open conflicts of every known run. Reading one takes git, so rows draw from this copy. */
export class ConflictStore implements vscode.Disposable {
  private readonly conflicts = new Map<string, Conflict>();
  /** How far each run had got when its conflict was read: a later commit can conflict anew. */
  private readonly readAt = new Map<string, string | null>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly listener: vscode.Disposable;

  readonly onDidChange = this.changed.event;

  constructor(private readonly runs: RunStore) {
    this.listener = runs.onDidChange(() => this.follow());
  }

  get(run: string, task: string): Conflict | undefined {
    return this.conflicts.get(keyOf(run, task));
  }

  files(): FileInConflict[] {
    return [...this.conflicts.values()].flatMap((conflict) =>
      conflict.files.map((file) => ({ conflict, file })),
    );
  }

  async read({ run, spec }: RunView, task: string): Promise<Conflict> {
    return this.put(await readConflict(spec.checkout, run, task));
  }

  put(conflict: Conflict) {
    this.conflicts.set(keyOf(conflict.run, conflict.task.id), conflict);
    this.changed.fire();
    return conflict;
  }

  dispose() {
    this.listener.dispose();
    this.changed.dispose();
  }

  private follow() {
    const open = new Set<string>();
    for (const view of this.runs.all()) {
      for (const { id } of view.tasks.filter(({ state }) => state === 'conflict')) {
        const key = keyOf(view.run, id);
        open.add(key);
        if (this.readAt.get(key) === view.endedAt) continue;
        this.readAt.set(key, view.endedAt);
        // The row then has no files, and reviewing it shows the cause.
        this.read(view, id).catch(() => undefined);
      }
    }
    for (const key of [...this.readAt.keys(), ...this.conflicts.keys()]) {
      if (open.has(key)) continue;
      this.readAt.delete(key);
      if (this.conflicts.delete(key)) this.changed.fire();
    }
  }
}
