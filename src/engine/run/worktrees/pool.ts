import { ulid } from 'ulid';
import { hasSubmodules } from '../../git/submodules';
import { checkOut, registerWorktree, removeWorktree, renameWorktree } from '../../git/worktrees';
import type { Run } from '../context/run';
import { tasksWith } from '../core/state';
import { ownWorktree, spareWorktree } from '../storage/paths';

/** Its folder once it is clean, or null if that failed. */
type Spare = Promise<string | null>;

/**
 * Hands out clean worktrees. Reusing one costs a small part of making and removing another, so the
 * pool waits as long as that would take before it makes one that a landing task may save it.
 */
export class WorktreePool {
  private readonly spares: Spare[] = [];
  private readonly waiting = new Set<(spare: Spare | null) => void>();
  private readonly lent = new Set<string>();
  private wanted = 0;
  private patienceMs = 0;
  private stocking = false;
  private restock: NodeJS.Timeout | undefined;

  constructor(private readonly run: Run) {}

  /** Puts a worktree at `folder`, which must be free. */
  async take(folder: string, sha: string, branch: string | null = null): Promise<void> {
    const spare = await (this.spares.shift() ?? this.nextReturned());
    if (spare) {
      renameWorktree(this.run.repository, spare, folder);
      await checkOut(this.run.git.at(folder), sha, branch);
    } else await this.create(folder, sha, branch);
    this.lent.add(folder);
  }

  /** Takes back a worktree whose content is safe in a ref. */
  async giveBack(folder: string, { reusable }: { reusable: boolean }): Promise<void> {
    const { repository, git, config } = this.run;
    this.lent.delete(folder);
    const isWanted = this.waiting.size > 0 || this.spares.length < this.wanted;
    // A submodule's links would not survive the move.
    if (!reusable || !isWanted || hasSubmodules(folder)) return removeWorktree(repository, folder);
    await this.addSpare(async (spare) => {
      renameWorktree(repository, folder, spare);
      const keep = config.planloom.worktrees.keep.map((pattern) => `--exclude=${pattern}`);
      await git.at(spare).run(['clean', '-ffdxq', ...keep]);
    });
  }

  /** Keeps this many spares ready, making one at a time. */
  stock(wanted: number): void {
    this.wanted = wanted;
    for (const spare of this.spares.splice(wanted)) {
      const { repository } = this.run;
      this.run.inBackground(spare.then((at) => (at ? removeWorktree(repository, at) : undefined)));
    }
    clearTimeout(this.restock);
    if (wanted > 0) this.restock = setTimeout(() => this.makeSpare(), this.patienceMs).unref();
  }

  private makeSpare(): void {
    const expected = this.spares.length + this.comingBack();
    if (this.stocking || expected >= this.wanted || this.run.detaching.signal.aborted) return;
    this.stocking = true;
    const made = this.addSpare((spare) => this.create(spare, this.run.state.tipSha));
    this.run.inBackground(
      made.then(() => {
        this.stocking = false;
        this.stock(this.wanted);
      }),
    );
  }

  private comingBack(): number {
    const { state } = this.run;
    const done = tasksWith(state, 'completed', 'merged');
    return done.filter((task) => this.lent.has(ownWorktree(state, task))).length;
  }

  private nextReturned(): Spare | null {
    if (this.comingBack() <= this.waiting.size) return null;
    return new Promise((resolve) => {
      const receive = (spare: Spare | null) => {
        clearTimeout(patience);
        this.waiting.delete(receive);
        resolve(spare);
      };
      const patience = setTimeout(receive, this.patienceMs, null);
      this.waiting.add(receive);
    });
  }

  private async create(folder: string, sha: string, branch: string | null = null): Promise<void> {
    await registerWorktree(this.run.repository, folder, sha);
    const start = performance.now();
    await checkOut(this.run.git.at(folder), sha, branch);
    // Its removal will take about as long again.
    this.patienceMs = 2 * (performance.now() - start);
  }

  private async addSpare(make: (spare: string) => Promise<void>): Promise<void> {
    const folder = spareWorktree(this.run.state, ulid().slice(-6).toLowerCase());
    const making = make(folder);
    const spare = making.then(() => folder).catch(() => null);
    const [receive] = this.waiting;
    if (receive) receive(spare);
    else this.spares.push(spare);
    await making;
  }
}
