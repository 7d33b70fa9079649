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

/** What the parts that perform a run's actions share. Whoever makes one holds the lock. */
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
  /** Added to each of its slots, which keeps them apart from those of a run alongside. */
  readonly firstSlot: number;
  /** Aborted when this process is going away, and leaves the agents to a resume. */
  readonly detaching = new AbortController();
  /** By task: the progress of its turn or review, and the `setup` or `verify` that runs for it. */
  readonly progress = new Map<string, JobProgress>();
  readonly commands = new Map<string, string>();
  /** The worktrees that this engine has set up. A resume makes some of the others afresh. */
  readonly worktreesSetUp = new Set<string>();
  private readonly background = new Set<Promise<void>>();
  private readonly plans = new Map<string, string>();
  /** By the patterns, which an amendment may change. */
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

  /** Work off the critical path. If it fails, the clean-up at the run's end does it again. */
  inBackground(work: Promise<unknown>): void {
    const tracked: Promise<void> = work
      .catch((error) => debug('Background work failed', error))
      .then(() => void this.background.delete(tracked));
    this.background.add(tracked);
  }

  async backgroundDone(): Promise<void> {
    while (this.background.size > 0) await Promise.all(this.background);
  }

  /** For a step whose failure the user should hear of, but which undoes nothing that landed. */
  async orNote(what: string, step: () => Promise<unknown>): Promise<void> {
    await step().catch((error: unknown) => this.note(`${what}: ${messageOf(error)}`));
  }
}

/** A short limit for agents must not cut off the checkout of a large repository. */
const LEAST_GIT_TIMEOUT_MS = 10 * 60_000;
