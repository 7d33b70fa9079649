import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from '../../agents/adapters/adapter';
import { commandLineSession, openSession, plainVerdict } from '../../agents/adapters/sessions';
import type { JobEnd } from '../../agents/agent';
import { messageOf } from '../../base/refusal';
import { secretsIn } from '../../base/secrets';
import { isAlive } from '../../platform/process';
import type { Order } from '../job';
import { readRecord, watchRecords } from '../records';
import type { Processes } from './processes';
import { bestEffort, Recorder } from './recorder';

/** How long an agent may take to exit after its result. */
const LINGER_MS = 2000;
/** How long an agent has to honour a cancel request before it gets a signal. */
const CANCEL_MS = 1000;
const POLL_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Limit = 'timeout' | 'over-cap' | 'stopped';
/** Why a job is ending. `exit` describes the step that failed, or is null if none did. */
export type Cause = { limit: Limit } | { exit: string | null } | { error: unknown };

/**
 * Runs the job within its limits, kills any processes that it leaves, and records the outcome.
 * `interruption` resolves on a signal or an error in the supervisor itself, which also ends the
 * job.
 */
export async function supervise(order: Order, processes: Processes, interruption: Promise<Cause>) {
  const { job } = order;
  const env = { ...order.engineEnv, PWD: job.cwd, ...job.env };
  const recorder = new Recorder(job.folder, [...secretsIn(env), ...(job.secrets ?? [])], job.cwd);
  const capTokens = job.work.kind === 'agent' ? job.work.settings.capTokens : undefined;
  const overTokens = () => recorder.tokens > (capTokens ?? Infinity);
  const overCap = () => overTokens() || recorder.leastUSD > (job.capUSD ?? Infinity) + 1e-9;
  let session: Session | undefined;
  const poll = () => bestEffort(() => session?.poll?.());

  const timers: NodeJS.Timeout[] = [];
  let unwatch = () => {};
  let over = false;

  const cause = await new Promise<Cause>((finish) => {
    const stopIfAsked = () => {
      // Without its folder, the job could not receive a stop request.
      if (!existsSync(job.folder) || readRecord(job.folder, 'stop')) finish({ limit: 'stopped' });
      else if (isOverShare(job.folder, recorder.leastUSD)) finish({ limit: 'over-cap' });
    };
    const finishAfter = (delayMs: number, cause: Cause) =>
      timers.push(setTimeout(finish, Math.min(delayMs, LONGEST_TIMER_MS), cause));
    unwatch = watchRecords(job.folder, ['stop'], stopIfAsked);
    void interruption.then(finish);
    finishAfter(job.timeoutMs, { limit: 'timeout' });
    recorder.onSpent = () => overCap() && finish({ limit: 'over-cap' });
    recorder.onConcluded = () => finishAfter(LINGER_MS, { exit: null });

    const work = async () => {
      const opened = (session =
        job.work.kind === 'command-line'
          ? commandLineSession(job.work.line, recorder)
          : await openSession({ ...job, work: job.work }, env, recorder));
      // An attempt that is over its token cap gets no further turn.
      if (over || overTokens()) return null;
      if (opened.poll) timers.push(setInterval(poll, POLL_MS));
      return processes.run(job, opened, { ...env, ...opened.env }, recorder);
    };
    work().then(
      (exit) => finish({ exit }),
      (error: unknown) => finish({ error }),
    );
    stopIfAsked();
  });
  over = true;

  if ('limit' in cause) recorder.note(`Planloom is stopping this: ${REASONS[cause.limit]}.`);
  const cancelling = 'limit' in cause && session?.cancel?.().catch(() => undefined);
  if (cancelling) await Promise.race([cancelling, sleep(Math.min(CANCEL_MS, job.killGraceMs))]);
  const { signal, problem } = await processes.end(job.killGraceMs);
  for (const timer of timers) clearTimeout(timer);
  unwatch();
  bestEffort(() => session?.close?.());

  const endOf = (): JobEnd => {
    // A job is never called stopped while one of its processes may still be running.
    if (problem && 'limit' in cause) return { kind: 'failed', cause: 'crash', message: problem };
    if (problem) recorder.note(problem);
    // A result that arrived in time counts, even if the process then ran into a limit.
    const limit = 'limit' in cause && !recorder.hasConcluded ? cause.limit : undefined;
    if (limit === 'timeout') return { kind: limit, signal };
    if (limit === 'stopped') return { kind: limit };
    if (limit ?? overCap()) return { kind: 'over-cap', ...(overTokens() && { capTokens }) };
    if ('error' in cause)
      return { kind: 'failed', cause: 'crash', message: messageOf(cause.error) };
    const exit = 'exit' in cause ? cause.exit : null;
    return session?.verdict?.(exit, recorder.stderrTail) ?? plainVerdict(exit, recorder.stderrTail);
  };
  recorder.close(endOf());
}

/**
 * Whether the job has spent its share of the run's budget. The share is enforced only once the
 * engine is gone, since a live engine balances the budget among its jobs.
 */
function isOverShare(folder: string, costUSD: number): boolean {
  const share = costUSD > 0 && readRecord(folder, 'share');
  return !!share && costUSD > share.usd + 1e-9 && !isAlive(share.engine);
}

const REASONS: Record<Limit, string> = {
  timeout: 'its time is up',
  'over-cap': 'it has passed its cap',
  stopped: 'it was asked to',
};
