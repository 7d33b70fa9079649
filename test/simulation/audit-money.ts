import type { RunSpec } from '../../src/engine/run/core/spec';
import type { Agent } from './agents';
import { demand } from './rules';

export const cents = (usd: number) => Math.round(usd * 1e6) / 1e4;
const SLACK = 1e-6;

/** The books on budgets and caps. */
export class MoneyAudit {
  readonly reserved = new Map<string, number>();
  private spent = 0;
  /** Each task's latest agent, until its cost is settled. */
  private readonly unsettled = new Map<string, Agent>();
  /** The turns of each task's present attempt. */
  private readonly attempts = new Map<string, Agent[]>();

  constructor(private readonly spec: () => RunSpec) {}

  get left(): number {
    const { perRunUSD = Infinity, perPhaseUSD = Infinity } = this.spec().config.budgets;
    const reserved = [...this.reserved.values()].reduce((a, b) => a + b, 0);
    return cents(Math.min(perRunUSD, perPhaseUSD)) - this.spent - reserved + SLACK;
  }

  launched(agent: Agent): void {
    const { id, kind, capUSD } = agent;
    demand(this.reserved.has(id), 'an agent starts without a reservation');
    this.unsettled.set(id, agent);
    const turns = kind === 'turn' ? (this.attempts.get(id) ?? []) : [];
    const costs = turns.map(({ costUSD }) => costUSD ?? 0);
    const cap = this.spec().config.budgets.perSubagentUSD ?? Infinity;
    const allowed = costs.reduce((a, b) => a + b, capUSD ?? Infinity);
    demand(allowed <= cap + SLACK, 'turns together may pass perSubagentUSD');
    if (kind === 'turn') this.attempts.set(id, [...turns, agent]);
  }

  /** With no engine alive, the agents could spend all of their shares. */
  shared(shares: [string, number][]): void {
    const beyond = shares.reduce((sum, [id, usd]) => sum + cents(usd) - this.reserved.get(id), 0);
    demand(beyond <= Math.max(0, this.left) + 0.01, "the agents' shares exceed the budget");
  }

  logged(event): void {
    if (event.event === 'run.reviewed')
      this.spent += cents(event.actual_cost_usd ?? this.spec().reviewEstimateUSD);
    const id = event.task_id;
    if (
      event.event === 'task.budget_reserved' ||
      event.event === 'task.budget_increased_reservation'
    ) {
      this.reserved.set(id, cents(event.reserved_usd ?? event.new_reserved_usd));
      demand(this.left >= 0, 'spent and reserved exceed the budget');
    } else if (event.event === 'task.budget_released') {
      demand(
        event.actual_cost_usd === this.costOf(id),
        "the cost that is recorded is not the agent's",
      );
      this.settle(id);
    } else if (event.event === 'task.reset' && event.reason !== 'unstarted')
      this.attempts.delete(id);
  }

  forget(id: string): void {
    if (this.reserved.has(id)) this.settle(id);
    this.attempts.delete(id);
  }

  private costOf = (id: string) => (this.unsettled.has(id) ? this.unsettled.get(id).costUSD : 0);

  private settle(id: string): void {
    const usd = this.costOf(id);
    this.spent += usd === null ? this.reserved.get(id) : cents(usd);
    this.reserved.delete(id);
    this.unsettled.delete(id);
  }
}
