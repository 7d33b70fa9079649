import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryOf } from '../../base/collections';
import { debug, hideFromLog } from '../../base/log';
import type { Queue } from '../../base/queue';
import { messageOf } from '../../base/refusal';
import type { Git } from '../../git/git';
import { ignoredFiles } from '../../git/ignored-files';
import type { Repository } from '../../git/repository';
import type { JobProgress } from '../../jobs/job';
import type { Fact } from '../core/events';
import type { RunState } from '../core/state';
import { GitLock } from '../storage/git-lock';
import type { Journal } from '../storage/journal';
import { firstSlotOf } from '../storage/lock';
import { ownFolders, storedPlan } from '../storage/paths';
import { Secrets } from './secrets';

/** Marks a run's git processes, so that a resume can end those that outlived their engine. */
export const GIT_MARKER = 'PLANLOOM_GIT_OF';

/**
 * The context that the code performing a run's actions shares. Only the holder of the run's lock
 * may write through it.
 */
export class Run {
  readonly id: string;
  readonly state: RunState;
  readonly repository: Repository;
  readonly git: Git;
  readonly secrets = new Secrets(() => {
    const { checkout, planFile, branch, baseBranch } = this.state.spec;
    return [this.folder, this.state.worktreesPath, checkout, planFile, branch, baseBranch ?? ''];
  });
  /** Hooks such as lint-staged use the stash, which all worktrees share. */
  readonly hookQueue: Queue;
  /** The offset added to each slot number, so that concurrent runs use different slots. */
  readonly firstSlot: number;
  /** Aborted when this process is going away, and leaves the agents to a resume. */
  readonly detaching = new AbortController();
  /**
   * By task id: the progress of its turn or review and, in `commands`, the `setup` or `verify`
   * command that is running for it.
   */
  readonly progress = new Map<string, JobProgress>();
  readonly commands = new Map<string, string>();
  /**
   * The worktrees that this process has set up. After a resume, some of the others are recreated.
   */
  readonly worktreesSetUp = new Set<string>();
  private readonly background = new Set<Promise<void>>();
  private readonly plans = new Map<string, string>();
  /** The included files, cached by their patterns because an amendment may change those. */
  private readonly included = new Map<string, Promise<string[]>>();

  constructor(
    repository: Repository,
    readonly folder: string,
    readonly journal: Journal,
  ) {
    this.state = journal.state;
    this.id = this.state.run;
    this.git = repository.git.with({
      env: { [GIT_MARKER]: this.id },
      timeoutMs: Math.max(this.config.concurrency.perSubagentTimeoutMs, LEAST_GIT_TIMEOUT_MS),
    });
    const gitLock = new GitLock(dirname(folder), this.id, this.config);
    this.repository = { ...repository, git: this.git, queue: gitLock.queue() };
    this.hookQueue = gitLock.queue();
    this.firstSlot = firstSlotOf(folder);
  }

  get config() {
    return this.state.spec.config;
  }

  get planText(): string {
    return entryOf(this.plans, this.state.planCopy, () => storedPlan(this.folder, this.state));
  }

  /** Logs a side effect. Only the driver logs the events that decisions depend on. */
  report(fact: Fact): void {
    this.journal.record(fact);
  }

  note(message: string): void {
    this.report({ event: 'run.note', message: this.secrets.hide(message) });
  }

  /** The checkout's ignored files that each worktree gets. Their values become secrets. */
  includedFiles(): Promise<string[]> {
    const { checkout, include } = this.state.spec;
    const own = ownFolders(this.repository, this.config);
    return entryOf(this.included, include.join('\n'), () =>
      ignoredFiles(this.git.at(checkout), include, own).then((paths) => {
        const atTheTop = readdirSync(checkout).filter((name) => name.startsWith('.env'));
        for (const path of [...atTheTop, ...paths]) this.secrets.learn(join(checkout, path));
        hideFromLog(this.secrets.all());
        return paths;
      }),
    );
  }

  /** Tracks work that nothing waits for. If it fails, the clean-up at the run's end repeats it. */
  inBackground(work: Promise<unknown>): void {
    const tracked: Promise<void> = work
      .catch((error) => this.detaching.signal.aborted || debug('Background work failed', error))
      .then(() => void this.background.delete(tracked));
    this.background.add(tracked);
  }

  async backgroundDone(): Promise<void> {
    while (this.background.size > 0) await Promise.all(this.background);
  }

  /**
   * Runs a step that cannot undo landed work. If it fails, the user gets a note and the run
   * continues.
   */
  async orNote(what: string, step: () => Promise<unknown>): Promise<void> {
    await step().catch((error: unknown) => this.note(`${what}: ${messageOf(error)}`));
  }
}

/** A short limit for agents must not cut off the checkout of a large repository. */
const LEAST_GIT_TIMEOUT_MS = 10 * 60_000;
