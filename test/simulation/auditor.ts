import type { Logged } from '../../src/engine/run/core/events';
import type { RunSpec } from '../../src/engine/run/core/spec';
import type { Agent } from './agents';
import { cents, MoneyAudit } from './audit-money';
import { SteeringAudit } from './audit-steering';
import { demand } from './rules';

/** What the auditor knows of one task, by its id and text. */
class Books {
  /** On the branch or left out: now, and at any time so far. */
  isSettled = false;
  wasSettled = false;
  /** It has started, failed or waited, so the scheduler is not simply free to start it. */
  isTouched = false;
  hasCompleted = false;
  /** Its latest turn was completed, even if that work has been held since. */
  hadCompleted = false;
  wantsReport = false;
  /** Its latest turn and review, each until there is a cause for another. */
  turn: Agent | undefined;
  review: Agent | undefined;
  /** A person has taken its work as it stands. */
  isVouchedFor = false;
  /** Its worktree holds paid work that nobody has asked to throw away. */
  holdsWork = false;
  /** It has a conflict, and no resolution has been taken. */
  isInConflict = false;
  /** What is wrong with the work that was last collected, and what a person was told of. */
  flaws: string[] = [];
  shown: string[] = [];
  /** It has built on a draft, or on unlanded work. */
  hasBorrowed = false;
  /** The dependencies that its agent or the user added, and the agent whose limit it waits for. */
  learned: string[] = [];
  limitedAgent: string | undefined;
}

/** Keeps its own books, and shares no code with the engine, so that a fault in the fold shows too. */
export class Auditor {
  readonly steering = new SteeringAudit();
  readonly money = new MoneyAudit(() => this.spec);
  private spec: RunSpec;
  private tasks = new Map();
  private halting = false;
  private pausing = false;
  private readonly books = new Map<string, Books>();
  private readonly passed = new Set<string>();

  private readonly catchUps = new Map<string, { onto: string; isBadlyResolved: boolean }>();
  private isMerged = false;
  private hasChosenGroup = false;
  private named: string[] | undefined;
  /** Whether something has landed since the final reviewer last gave a verdict, or failed to. */
  private isUnreviewed = false;

  private of(id: string): Books {
    return this.books.get(id) ?? this.books.set(id, new Books()).get(id);
  }

  private needs = (id: string, test: (books: Books, id: string) => boolean) =>
    this.tasks
      .get(id)
      .needs.every((need) => this.tasks.get(need.id).done || test(this.of(need.id), need.id));

  private startable = () =>
    this.spec.tasks.filter(({ id, done, agent }) => {
      const { isTouched, isSettled } = this.of(id);
      const isFree = !done && !isTouched && !isSettled && agent !== 'human' && !this.pausing;
      const isHeldBack =
        (this.named && !this.named.includes(id)) ||
        this.of(id).learned.length > 0 ||
        this.spec.tasks.some(({ landsWith }) => landsWith?.id === id) ||
        [...this.books.values()].some(({ limitedAgent }) => limitedAgent === agent);
      if (isHeldBack) return false;
      return isFree && this.needs(id, (need) => need.isSettled);
    });

  opened(id: string, keepsWork: boolean): void {
    demand(keepsWork || !this.of(id).holdsWork, 'paid work is thrown away unasked');
  }

  launched(agent: Agent, atWork: Agent[], predecessor: Agent | undefined): void {
    const { id, slot, kind } = agent;
    const [books, others] = [this.of(id), atWork.filter((other) => other.kind === kind)];
    demand(others.length < this.spec.concurrency, 'more agents than slots');
    const isShared =
      others.some((other) => other.slot === slot) || atWork.some((other) => other.id === id);
    demand(!isShared, 'a slot or a task is shared');
    demand(!predecessor, "a job reuses another's log");
    demand(!books[kind]?.says, 'an agent that had finished runs again');
    this.money.launched(agent);
    books[kind] = agent;
    if (kind === 'turn')
      Object.assign(books, { review: undefined, isVouchedFor: false, holdsWork: true, shown: [] });
  }

  hasBorrowed = (id: string) => this.of(id).hasBorrowed;
  isInConflict = (id: string) => this.of(id).isInConflict;

  collected(id: string, flaws: string[]): void {
    Object.assign(this.of(id), { flaws, isInConflict: false });
  }

  caughtUp({ onto, tip }, isBadlyResolved: boolean): void {
    this.catchUps.set(tip, { onto, isBadlyResolved });
  }

  merged(base: string, sha: string): void {
    const { onto, isBadlyResolved } = this.catchUps.get(sha);
    demand(onto === base, 'a merge discards commits of the base');
    demand(!this.isMerged, 'a run is merged twice');
    demand(!isBadlyResolved, 'the base gets a resolution that was not checked');
    demand(
      !this.spec.config.planloom.verify || this.passed.has(`verify ${sha}`),
      'the base gets a commit that did not pass',
    );
    this.isMerged = true;
  }

  beganLanding(): void {
    demand(!this.halting, 'a landing begins during a halt');
  }

  launchedFinalReview(atWork: Agent[]): void {
    demand(atWork.length === 0, 'the final review runs beside an agent');
    demand(
      this.spec.tasks.every(({ id, done }) => done || this.of(id).isSettled),
      'the final review begins before every task has landed',
    );
  }

  passedCheck(check: string, sha: string): void {
    this.passed.add(`${check} ${sha}`);
  }

  landed(merged): void {
    const all = [...(merged.landed_with ?? []), merged];
    const sha = merged.feature_branch_sha_after_merge;
    const isMoved = all.some(({ commit_shas }) => commit_shas.length > 0);
    demand(
      !this.spec.config.planloom.verify || !isMoved || this.passed.has(`verify ${sha}`),
      'the branch holds a commit that did not pass',
    );
    for (const { task_id } of all) this.taskLanded(task_id, sha);
    this.isUnreviewed ||= isMoved;
  }

  private taskLanded(id: string, sha: string): void {
    const books = this.of(id);
    const { review } = this.spec.config.planloom;
    const { turn, isVouchedFor } = books;
    demand(!books.isSettled, 'a task lands twice');
    demand(
      this.needs(id, (need) => need.wasSettled),
      'a task lands before its needs',
    );
    const isChecked =
      !this.tasks.get(id).checks || this.passed.has(`own ${sha}`) || books.shown.includes('own');
    demand(isChecked, 'a task lands without its own check');
    const isDone =
      turn?.end === 'succeeded' &&
      (turn.says ?? (!this.tasks.get(id).mustReport && 'done')) === 'done';
    demand(isVouchedFor || isDone, 'a task lands that nobody has called done');
    demand(
      !review || review.tasks === false || isVouchedFor || books.review?.says === 'pass',
      'a task lands without its review',
    );
    const unseen = books.flaws.filter((flaw) => !isVouchedFor || !books.shown.includes(flaw));
    demand(unseen.length === 0, `a task lands without its check of ${unseen}`);
    this.steering.landed(id);
    Object.assign(books, {
      isSettled: true,
      wasSettled: true,
      holdsWork: false,
      hasBorrowed: false,
    });
  }

  /** The engine has chosen to wait, with nothing landing and no agent past its reservation. */
  waited(turnsInFlight: number): void {
    if (this.halting || turnsInFlight >= this.spec.concurrency) return;
    const fitting = this.startable().filter(
      ({ estimateUSD }) => cents(estimateUSD) <= this.money.left,
    );
    demand(fitting.length === 0, 'a slot is idle while a task could start');
  }

  logged(event: Logged, atWork: Agent[]): void {
    if (event.event === 'run.started' || event.event === 'run.reapproved')
      this.approved(event.spec);
    this.money.logged(event);
    this.steering.logged(event);
    if ('task_id' in event) this.taskEvent(event, this.of(event.task_id), atWork);
    else if (event.event === 'run.resumed') {
      this.halting = this.pausing = false;
      this.named = event.named;
    } else if (event.event === 'run.reviewed')
      this.isUnreviewed &&= event.verdict === 'stopped' || event.until !== undefined;
    else if (event.event === 'run.halt_lifted') this.halting = false;
    else if (event.event === 'run.pausing') this.pausing = true;
    else if (event.event === 'run.halting') {
      demand(event.reason !== 'error', `the engine fails: ${event.message}`);
      const isLast =
        event.reason === 'waiting' ||
        (event.reason === 'failure' && this.spec.config.planloom.keepGoing) ||
        (['failure', 'conflict'].includes(event.reason) && this.spec.config.planloom.repair);
      demand(
        !isLast || this.startable().length === 0,
        'keepGoing halts, or a wait does, with work left to do',
      );
      this.halting = true;
    } else if (event.event === 'run.halted' || event.event === 'run.succeeded') {
      demand(atWork.length === 0, 'an agent outlives its run');
      demand(this.money.reserved.size === 0, 'a reservation outlives its run');
      const done = this.spec.tasks.every(({ id, done }) => done || this.of(id).isSettled);
      demand(done || event.event === 'run.halted', 'a run succeeds with a task not landed');
      const { final, agent } = this.spec.config.planloom.review ?? {};
      demand(
        !final || agent === 'human' || !this.isUnreviewed || event.event === 'run.halted',
        'a run succeeds without its final review',
      );
    }
  }

  private taskEvent(event, books: Books, atWork: Agent[]): void {
    const id = event.task_id;
    const task = this.tasks.get(id);
    if (event.event === 'task.borrowed' || event.early_on) books.hasBorrowed = true;
    if (event.needs) books.learned.push(...event.needs);
    if (event.with) this.of(event.with).learned.push(id);
    this.hasChosenGroup ||= Boolean(event.with);
    if (event.event === 'task.told') books.wantsReport = event.cause === 'report';
    if (['task.lands_with', 'task.woken'].includes(event.event))
      books.hasCompleted ||= books.hadCompleted;
    if (['task.completed', 'task.started'].includes(event.event))
      books.hadCompleted = event.event === 'task.completed';
    if (!event.event.includes('budget') && event.event !== 'task.accepted') {
      books.limitedAgent = event.reason === 'limit' && !books.hasCompleted ? task.agent : undefined;
    }
    if (event.checks) books.shown.push(...event.checks);
    if (event.index_stages) books.isInConflict = event.index_stages.length > 0;
    switch (event.event) {
      case 'task.budget_halt':
        if (books.isTouched) return;
        demand(
          this.money.reserved.size === 0,
          'the budget halts a task that could wait for others',
        );
        return demand(cents(task.estimateUSD) > this.money.left, 'a task that fits is halted');
      case 'task.started': {
        const { startEarly, drafts } = this.spec.config.planloom;
        const hasGroups = this.spec.tasks.some(({ landsWith }) => landsWith) || this.hasChosenGroup;
        const isReady =
          books.wantsReport ||
          this.needs(id, (need, needId) => {
            const mayDraft = drafts && task.draftedNeeds?.includes(needId);
            return need.isSettled || mayDraft || ((startEarly || hasGroups) && need.hasCompleted);
          });
        demand(
          ![...this.books.values()].some(({ limitedAgent }) => limitedAgent === task.agent),
          'a task starts while its agent is at a limit',
        );
        demand(
          books.isTouched || (this.named?.includes(id) ?? true),
          'a command starts a task that it does not name',
        );
        demand(isReady, 'a task starts before its needs have landed');
        demand(!task.done && !books.isSettled, 'a task that has landed starts');
        demand(task.agent !== 'human', 'an agent is given a manual task');
        demand(!this.halting, 'a task starts during a halt');
        demand(books.isTouched || !this.pausing, 'a new task starts during a pause');
        const cap = this.spec.config.budgets.perSubagentUSD ?? Infinity;
        demand(
          books.isTouched || task.estimateUSD <= cap,
          'a task starts with an estimate above the cap',
        );
        return void Object.assign(books, { isTouched: true, hasCompleted: false });
      }
      case 'task.completed':
        // With no turn at its end, this follows the user's own choice, and holds their own edits.
        if (!event.reply) Object.assign(books, { isVouchedFor: true, review: undefined });
        return void (books.hasCompleted = true);
      case 'task.merged':
        return [...(event.landed_with ?? []), event].every(
          ({ commit_shas }) => commit_shas.length === 0,
        )
          ? this.landed(event)
          : undefined;
      case 'task.waiting':
        demand(!atWork.some((agent) => agent.id === id), 'a waiting task has an agent at work');
        return void (books.isTouched = true);
      case 'task.failed':
      case 'task.stopped':
      case 'task.merge_aborted':
      case 'task.merge_conflict':
        return void Object.assign(books, { isTouched: true, hasCompleted: false });
      case 'task.told':
        return void Object.assign(books, {
          turn: undefined,
          isSettled: false,
          hasCompleted: false,
        });
      case 'task.skipped':
        return void Object.assign(books, {
          isSettled: true,
          wasSettled: true,
          isInConflict: false,
        });
      case 'task.reset':
        if (event.reason === 'unstarted') return;
        if (event.reason !== 'retry') {
          books.holdsWork = books.isInConflict = books.hasBorrowed = false;
          this.tasks.set(id, { ...task, ...task.onRestart });
        }
        return void Object.assign(books, {
          turn: undefined,
          isSettled: false,
          hasCompleted: false,
        });
    }
  }

  private approved(spec: RunSpec): void {
    const before = this.tasks;
    this.spec = spec;
    this.tasks = new Map(spec.tasks.map((task) => [task.id, task]));
    for (const [id, { textHash }] of before) {
      if (this.tasks.get(id)?.textHash === textHash) continue;
      this.money.forget(id);
      this.steering.forget(id);
      this.books.delete(id);
    }
  }
}
