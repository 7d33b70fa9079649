import type { Logged } from '../../src/engine/run/core/events';
import type { RunSpec } from '../../src/engine/run/core/spec';
import type { Agent } from './world';

export class Violation extends Error {}

export function demand(holds: unknown, rule: string): void {
  if (!holds) throw new Violation(rule);
}

const cents = (usd: number) => Math.round(usd * 100);
const sum = (numbers: Iterable<number>) => [...numbers].reduce((a, b) => a + b, 0);

/** Keeps its own books, and shares no code with the engine, so that a fault in the fold shows too. */
export class Auditor {
  private spec: RunSpec;
  private halting = false;
  private spent = 0;
  private readonly reserved = new Map<string, number>();
  /** Tasks by id and text. */
  private readonly onBranch = new Set<string>();
  /** Each task's latest agent, until its cost is settled. */
  private readonly unsettled = new Map<string, Agent>();
  /** Each task's latest agent, until there is a cause to run the task again. */
  private readonly standing = new Map<string, Agent>();
  private readonly busy = new Set<string>();
  private readonly failed = new Set<string>();

  private task = (id: string) => this.spec.tasks.find((task) => task.id === id);
  private key = (id: string) => `${id} ${this.task(id)?.textHash}`;
  private hasLanded = (id: string) => this.task(id).done || this.onBranch.has(this.key(id));
  private needsHaveLanded = (id: string) => this.task(id).needs.every((n) => this.hasLanded(n.id));

  private get left(): number {
    const { perRunUSD = Infinity, perPhaseUSD = Infinity } = this.spec.config.budgets;
    return cents(Math.min(perRunUSD, perPhaseUSD)) - this.spent - sum(this.reserved.values());
  }

  private startable = () =>
    this.spec.tasks.filter(
      ({ id }) =>
        !this.hasLanded(id) &&
        !this.busy.has(id) &&
        !this.failed.has(id) &&
        this.needsHaveLanded(id),
    );

  launched(agent: Agent, others: Agent[], predecessor: Agent | undefined): void {
    const { id, slot } = agent;
    demand(others.length < this.spec.concurrency, 'more agents than slots');
    demand(
      !others.some((other) => other.slot === slot || other.id === id),
      'a slot or a task is shared',
    );
    demand(!predecessor, "an attempt reuses another's log");
    demand(this.standing.get(id)?.end !== 'succeeded', 'an agent that had finished runs again');
    this.standing.set(id, agent);
    this.unsettled.set(id, agent);
  }

  beganLanding(): void {
    demand(!this.halting, 'a landing begins during a halt');
  }

  landed(id: string): void {
    demand(!this.onBranch.has(this.key(id)), 'a task lands twice');
    demand(this.needsHaveLanded(id), 'a task lands before its needs');
    this.onBranch.add(this.key(id));
  }

  /** The engine has chosen to wait, with nothing landing and no agent past its reservation. */
  waited(agentsInHand: number): void {
    if (this.halting || agentsInHand >= this.spec.concurrency) return;
    const fitting = this.startable().filter(({ estimateUSD }) => cents(estimateUSD) <= this.left);
    demand(fitting.length === 0, 'a slot is idle while a task could start');
  }

  logged(event: Logged, atWork: Agent[]): void {
    if ('task_id' in event) this.taskEvent(event);
    else if (event.event === 'run.started') this.spec = event.spec;
    else if (event.event === 'run.reapproved') this.reapproved(event.spec);
    else if (event.event === 'run.resumed') this.halting = false;
    else if (event.event === 'run.halting') {
      demand(event.reason !== 'error', `the engine fails: ${event.message}`);
      const early = event.reason === 'failure' && this.spec.config.planloom.keepGoing;
      demand(!early || this.startable().length === 0, 'keepGoing halts with work left to do');
      this.halting = true;
    } else if (event.event === 'run.halted' || event.event === 'run.succeeded') {
      demand(atWork.length === 0, 'an agent outlives its run');
      demand(this.reserved.size === 0, 'a reservation outlives its run');
      const done = this.spec.tasks.every(({ id }) => this.hasLanded(id));
      demand(done || event.event === 'run.halted', 'a run succeeds with a task not landed');
    }
  }

  private taskEvent(event): void {
    const id = event.task_id;
    switch (event.event) {
      case 'task.budget_reserved':
      case 'task.budget_increased_reservation':
        this.reserved.set(id, cents(event.reserved_usd ?? event.new_reserved_usd));
        return demand(this.left >= 0, 'spent and reserved exceed the budget');
      case 'task.budget_released':
        demand(
          event.actual_cost_usd === (this.unsettled.has(id) ? this.unsettled.get(id).costUSD : 0),
          "the cost that is recorded is not the agent's",
        );
        return this.settle(id, event.actual_cost_usd);
      case 'task.budget_halt':
        if (this.busy.has(id)) return;
        demand(this.reserved.size === 0, 'the budget halts a task that could wait for others');
        return demand(cents(this.task(id).estimateUSD) > this.left, 'a task that fits is halted');
      case 'task.started':
        demand(this.needsHaveLanded(id), 'a task starts before its needs have landed');
        demand(!this.hasLanded(id), 'a task that has landed starts');
        demand(!this.halting, 'a task starts during a halt');
        demand(this.reserved.has(id), 'a task starts without a reservation');
        demand(
          this.task(id).estimateUSD <= (this.spec.config.budgets.perSubagentUSD ?? Infinity),
          'a task starts with an estimate above the cap',
        );
        return void this.busy.add(id);
      case 'task.failed':
      case 'task.merge_aborted':
      case 'task.merge_conflict':
        this.standing.delete(id);
        return void this.failed.add(id);
      case 'task.reset':
        if (event.reason === 'changed') this.standing.delete(id);
        this.busy.delete(id);
        return void this.failed.delete(id);
      case 'task.completed':
        return void this.failed.delete(id);
    }
  }

  private settle(id: string, usd: number | null): void {
    this.spent += usd === null ? this.reserved.get(id) : cents(usd);
    this.reserved.delete(id);
    this.unsettled.delete(id);
  }

  private reapproved(spec: RunSpec): void {
    const before = this.spec.tasks;
    this.spec = spec;
    for (const { id, textHash } of before) {
      if (this.task(id)?.textHash === textHash) continue;
      const cost = this.unsettled.has(id) ? this.unsettled.get(id).costUSD : 0;
      if (this.reserved.has(id)) this.settle(id, cost);
      for (const books of [this.standing, this.busy, this.failed]) books.delete(id);
    }
  }
}
