import type { Event, Logged } from '../../src/engine/run/core/events';
import type { RunSpec } from '../../src/engine/run/core/spec';
import type { TaskState } from '../../src/engine/run/core/state';
import type { Random } from '../support/random';
import { Auditor } from './auditor';
import { stamped } from './events';
import type { Fault } from './faults';
import { shaOf } from './specs';

export class Crash extends Error {}
export class DiskFull extends Error {}

export interface Agent {
  id: string;
  slot: number;
  capUSD: number | null;
  /** Null for an agent that reports no cost. */
  costUSD: number | null;
  stopAsked: boolean;
  end: 'succeeded' | 'failed' | 'timeout' | 'over-cap' | 'stopped' | 'lost' | null;
}

const ENDS = {
  failed: { kind: 'failed', cause: 'crash', message: 'crash' },
  timeout: { kind: 'timeout', signal: 'SIGTERM' },
};

/** What its supervisor's records say of an agent. */
export function statusOf({ end, costUSD }: Agent) {
  const progress = { costUSD, activity: null };
  if (!end || end === 'lost') return { state: end ?? 'running', ...progress };
  return {
    state: 'ended',
    end: ENDS[end] ?? { kind: end },
    deniedTools: [],
    answer: null,
    ...progress,
  };
}

/** All that outlives an engine: the log, the branch, and the agents under their supervisors. */
export class World {
  readonly log: Logged[] = [];
  readonly branch = [shaOf(0)];
  readonly auditor = new Auditor();
  /** How often things go wrong. At 0 nothing does. */
  trouble: number;
  diskIsFull = false;
  /** The plan and the config as their user last saved them, approved or not. */
  onDisk: RunSpec | undefined;
  private readonly agents = new Map<string, Agent>();
  private commits = 0;

  constructor(
    readonly random: Random,
    readonly fault: Fault,
  ) {
    this.trouble = random.pick([0.2, 1, 1, 3]);
  }

  goesWrong = (probability: number) => this.random.chance(probability * this.trouble);
  newCommit = () => shaOf(++this.commits);
  atWork = () => [...this.agents.values()].filter(({ end }) => !end);
  agentOf = ({ task, attempt }: TaskState) => this.agents.get(`${task.id}-${attempt}`);

  append(event: Event): Logged {
    this.diskIsFull ||= this.log.length > 0 && this.goesWrong(0.004);
    if (this.diskIsFull) throw new DiskFull();
    const logged = stamped(event, this.log.length + 1);
    this.log.push(logged);
    this.auditor.logged(logged, this.atWork());
    this.mayCrash();
    return logged;
  }

  mayCrash(): void {
    if (this.goesWrong(0.015)) throw new Crash();
  }

  launch(task: TaskState, slot: number, capUSD: number | null): void {
    const { id } = task.task;
    const costUSD = this.goesWrong(0.05) ? null : 0;
    const agent = { id, slot, capUSD, costUSD, stopAsked: false, end: null };
    this.auditor.launched(agent, this.atWork(), this.agentOf(task));
    this.agents.set(`${id}-${task.attempt}`, agent);
  }

  moveBranch(id: string, sha: string): void {
    this.auditor.landed(id);
    this.branch.push(sha);
  }

  /** The agent spends a little more, or ends. */
  advance(agent: Agent): void {
    const { random } = this;
    if (agent.costUSD !== null) {
      const cents = this.goesWrong(0.05) ? random.int(100, 400) : random.int(0, 30);
      agent.costUSD = Math.round(agent.costUSD * 100 + cents) / 100;
    }
    if (random.chance(0.6)) return;
    if (agent.costUSD > (agent.capUSD ?? Infinity)) agent.end = 'over-cap';
    else if (agent.stopAsked && random.chance(0.8)) agent.end = 'stopped';
    else if (this.goesWrong(0.08)) agent.end = random.pick(['failed', 'failed', 'timeout', 'lost']);
    else agent.end = 'succeeded';
  }
}
