import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import { logFailure } from '../../engine/api/log';
import { baseStatus, canMerge, type RunView } from '../../engine/api/runs';
import { inBackground } from '../background';
import { sameFile } from '../plans/document';
import type { RunStore } from './store';

export type Base = Awaited<ReturnType<typeof baseStatus>>;

const POLL_MS = 2000;

export const howFarMoved = ({ base, behind }: Base) =>
  behind > 0 && `${base} has moved by ${count(behind, 'commit')}`;

/**
 * Tracks whether each finished run is merged, and how far its base branch has moved. No event
 * reports that a branch has moved, so git is polled while the runs view or the run's plan is
 * visible.
 */
export class Bases implements vscode.Disposable {
  private readonly known = new Map<string, { tipSha: string; base: Base }>();
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;
  private rounds = 0;

  constructor(
    private readonly runs: RunStore,
    private readonly view: { visible: boolean },
  ) {
    this.lookSoon();
  }

  of(run: string): Base | undefined {
    return this.known.get(run)?.base;
  }

  /** Whether the run is merged. The answer comes from the run's log until git has been polled. */
  isMerged({ run, mergedSha, tipSha }: RunView) {
    const known = this.known.get(run);
    return known?.tipSha === tipSha ? known.base.merged : mergedSha === tipSha;
  }

  dispose() {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private lookSoon() {
    if (this.disposed) return;
    this.timer = setTimeout(() => inBackground('Reading the bases', this.look()), POLL_MS);
  }

  private isVisible({ spec }: RunView) {
    const showsPlan = ({ document }: vscode.TextEditor) => sameFile(document.uri, spec.planFile);
    return this.view.visible || vscode.window.visibleTextEditors.some(showsPlan);
  }

  private async look() {
    const views = this.runs.current().filter((view) => canMerge(view) && this.isVisible(view));
    // Merged runs accumulate and a merge is seldom undone, so each poll checks only one of them.
    const merged = views.filter((view) => this.known.has(view.run) && this.isMerged(view));
    const turn = merged[this.rounds++ % merged.length];
    for (const view of views.filter((each) => each === turn || !merged.includes(each))) {
      const { run, tipSha } = view;
      const before = this.known.get(run);
      const base = await baseStatus(view).catch(logFailure(`Reading the base of run ${run}`));
      if (!base) continue;
      this.known.set(run, { tipSha, base });
      if (JSON.stringify(base) !== JSON.stringify(before?.base)) this.runs.announce();
    }
    this.lookSoon();
  }
}
