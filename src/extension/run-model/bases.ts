import * as vscode from 'vscode';
import { count } from '../../engine/api/basics';
import { logFailure } from '../../engine/api/log';
import { baseStatus, canMerge } from '../../engine/api/runs';
import { inBackground } from '../background';
import type { RunStore } from './store';

export type Base = Awaited<ReturnType<typeof baseStatus>>;

const POLL_MS = 2000;

export const howFarMoved = ({ base, behind }: Base) =>
  behind > 0 && `${base} has moved by ${count(behind, 'commit')}`;

/** How each finished run stands to its base branch. No event tells of a moved branch, so git is asked while the view shows. */
export class Bases implements vscode.Disposable {
  private readonly known = new Map<string, { tipSha: string; base: Base }>();
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    private readonly runs: RunStore,
    private readonly view: { visible: boolean },
  ) {
    this.lookSoon();
  }

  of(run: string): Base | undefined {
    return this.known.get(run)?.base;
  }

  dispose() {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private lookSoon() {
    if (this.disposed) return;
    this.timer = setTimeout(() => inBackground('Reading the bases', this.look()), POLL_MS);
  }

  private async look() {
    for (const view of this.view.visible ? this.runs.current().filter(canMerge) : []) {
      const { run, tipSha } = view;
      const before = this.known.get(run);
      if (before?.base.merged && before.tipSha === tipSha) continue;
      const base = await baseStatus(view).catch(logFailure(`Reading the base of run ${run}`));
      if (!base) continue;
      this.known.set(run, { tipSha, base });
      if (JSON.stringify(base) !== JSON.stringify(before?.base)) this.runs.announce();
    }
    this.lookSoon();
  }
}
