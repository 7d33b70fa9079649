import type { Sent } from '../../src/engine/run/core/activity';
import type { Event, Logged } from '../../src/engine/run/core/events';
import { fold } from '../../src/engine/run/core/fold';
import { reviewJobName, turnJobName } from '../../src/engine/run/core/names';
import type { RunSpec } from '../../src/engine/run/core/spec';
import type { TaskState } from '../../src/engine/run/core/task';
import type { Random } from '../support/random';
import type { Agent } from './agents';
import { Auditor } from './auditor';
import { stamped } from './events';
import type { Fault } from './faults';
import { shaOf } from './specs';

export class Crash extends Error {}
export class DiskFull extends Error {}

const jobOf = (task: TaskState) =>
  task.phase.kind === 'working' ? turnJobName(task) : reviewJobName(task);

/** All that outlives an engine: the log, the inbox, the branch, and the agents under their supervisors. */
export class World {
  readonly log: Logged[] = [];
  readonly branch = [shaOf(0)];
  /** The branch that the run started from, where other people commit too. */
  readonly base = [shaOf(0)];
  readonly auditor = new Auditor();
  inbox: Sent[] = [];
  now = Date.UTC(2030, 0);
  /** How often things go wrong. At 0 nothing does. */
  trouble: number;
  firstTrouble: number;
  diskIsFull = false;
  /** The plan and the config as their user last saved them, approved or not. */
  onDisk: RunSpec | undefined;
  /** Whether a check fails on a commit. */
  readonly broken = new Map<string, boolean>();
  readonly agents = new Map<string, Agent>();
  private live: Agent[] = [];
  private serial = 0;

  constructor(
    readonly random: Random,
    readonly fault: Fault,
  ) {
    this.trouble = random.pick([0.2, 1, 1, 3]);
  }

  goesWrong = (probability: number) => this.random.chance(probability * this.trouble);
  readState = () => fold(this.log.map(this.fault.misread));
  newCommit = () => shaOf(++this.serial);
  atWork = () => (this.live = this.live.filter(({ end }) => !end));
  agentOf = (task: TaskState) => this.agents.get(jobOf(task));

  send(command): void {
    const sent = { ...command, id: `command-${++this.serial}` };
    this.auditor.steering.sent(sent);
    this.inbox = [...this.inbox, sent];
  }

  append(event: Event): Logged {
    this.diskIsFull ||= this.log.length > 0 && this.goesWrong(0.004);
    if (this.diskIsFull) throw new DiskFull();
    const logged = stamped(event, this.log.length + 1, this.now);
    this.log.push(logged);
    this.auditor.logged(logged, this.atWork());
    const isChosen = ({ event: name }) => name === this.fault.crashAfter;
    if (isChosen(logged) && this.log.find(isChosen) === logged) throw new Crash();
    this.mayCrash();
    return logged;
  }

  mayCrash(): void {
    if (this.goesWrong(0.015)) throw new Crash();
  }

  launchFinalReview(job: string, capUSD: number | null): void {
    const agent: Agent = {
      id: '',
      kind: 'review',
      slot: 0,
      capUSD,
      costUSD: 0,
      stopAsked: false,
      end: null,
    };
    this.auditor.launchedFinalReview(this.atWork());
    this.agents.set(job, agent);
    this.live.push(agent);
  }

  launch(task: TaskState, slot: number, capUSD: number | null): void {
    const kind = task.phase.kind === 'working' ? 'turn' : 'review';
    const costUSD = this.goesWrong(0.05) ? null : 0;
    const agent: Agent = {
      id: task.task.id,
      kind,
      slot,
      capUSD,
      costUSD,
      stopAsked: false,
      end: null,
    };
    this.auditor.launched(agent, this.atWork(), this.agentOf(task));
    this.agents.set(jobOf(task), agent);
    this.live.push(agent);
  }
}
