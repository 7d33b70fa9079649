// Made-up agents, and what their supervisors' records would say of them.
import type { World } from './world';

export interface Agent {
  id: string;
  kind: 'turn' | 'review';
  slot: number;
  capUSD: number | null;
  /** Null for an agent that reports no cost. */
  costUSD: number | null;
  stopAsked: boolean;
  end: 'succeeded' | 'failed' | 'limit' | 'timeout' | 'over-cap' | 'stopped' | 'lost' | null;
  /** A turn's `task_status`, or a review's verdict. Null for an answer that holds neither. */
  says?: string | null;
  /** The tasks that a blocked agent names. */
  needs?: string[];
  resetsAt?: string;
}

/** The agent spends a little more, or ends. */
export function advance(world: World, agent: Agent): void {
  const { random } = world;
  if (agent.costUSD !== null) {
    const cents = world.goesWrong(0.05) ? random.int(100, 400) : random.int(0, 30);
    agent.costUSD = Math.round(agent.costUSD * 100 + cents) / 100;
  }
  if (random.chance(0.6)) return;
  if (agent.costUSD > (agent.capUSD ?? Infinity)) agent.end = 'over-cap';
  else if (agent.stopAsked && random.chance(0.8)) agent.end = 'stopped';
  else if (world.goesWrong(0.08)) {
    agent.end = random.pick(['failed', 'failed', 'timeout', 'lost', 'limit']);
    if (random.chance(0.7)) agent.resetsAt = new Date(world.now + 60_000).toISOString();
  } else {
    const [good, ...bad] =
      agent.kind === 'turn'
        ? ['done', 'question', 'blocked', null]
        : ['pass', 'changes', 'changes', null];
    agent.end = 'succeeded';
    agent.says = world.goesWrong(agent.kind === 'turn' ? 0.08 : 0.25) ? random.pick(bad) : good;
    if (agent.says === 'blocked' && random.chance(0.7)) agent.needs = [String(random.int(1, 13))];
  }
}

export function statusOf({ kind, end, costUSD, says, needs, resetsAt }: Agent) {
  const progress = { costUSD, activity: null, session: { id: 'session' } };
  if (!end || end === 'lost') return { state: end ?? 'running', ...progress };
  const ends = {
    failed: { kind: 'failed', cause: 'crash', message: 'crash' },
    limit: { kind: 'failed', cause: 'usage-limit', message: 'limit', resetsAt },
    timeout: { kind: 'timeout', signal: 'SIGTERM' },
  };
  const said =
    kind === 'turn'
      ? { answer: null, report: says ? { task_status: says, needs } : undefined }
      : {
          answer: says
            ? JSON.stringify({ verdict: says, findings: [{ message: 'Mend it' }] })
            : 'Fine',
        };
  return { state: 'ended', end: ends[end] ?? { kind: end }, deniedTools: [], ...said, ...progress };
}
