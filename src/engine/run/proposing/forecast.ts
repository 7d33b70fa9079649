import { remainingTimes } from '../core/expected-time';
import type { RunTask } from '../core/spec';

export interface Conditions {
  slots: number;
  verifyMs: number;
  reviewMs: number;
  verifySlots: number;
  startEarly: boolean;
}

const msOf = ({ estimateMs = 1 }: RunTask) => estimateMs;

/** One task at a time, each followed by its checks. */
export const oneAtATimeMs = (tasks: RunTask[], { verifyMs, reviewMs }: Conditions) =>
  tasks.reduce((sum, task) => sum + msOf(task) + verifyMs + reviewMs, 0);

/** The wall time of a run in which each task takes its expected time, and passes its checks. */
export function wallMs(tasks: RunTask[], conditions: Conditions): number {
  const { slots, verifyMs, reviewMs, verifySlots, startEarly } = conditions;
  const ranks = remainingTimes(tasks);
  let pending = tasks.toSorted((a, b) => (ranks.get(b.id) ?? 0) - (ranks.get(a.id) ?? 0));
  /** When each task lets its dependents start. A need that is not among the tasks has landed. */
  const freesAt = new Map(tasks.map(({ id }) => [id, Infinity]));
  const readyAt = ({ needs }: RunTask) =>
    Math.max(0, ...needs.map(({ id }) => freesAt.get(id) ?? 0));
  const running: { id: string; end: number }[] = [];
  const verifiers = Array<number>(verifySlots).fill(0);
  let [now, landedAt] = [0, 0];

  while (pending.length + running.length > 0) {
    const starting = pending
      .filter((task) => readyAt(task) <= now)
      .slice(0, slots - running.length);
    pending = pending.filter((task) => !starting.includes(task));
    running.push(...starting.map((task) => ({ id: task.id, end: now + msOf(task) })));
    running.sort((a, b) => a.end - b.end);
    const nextStart = running.length < slots ? Math.min(...pending.map(readyAt)) : Infinity;
    const [first] = running;
    now = Math.min(nextStart, first?.end ?? Infinity);
    if (first?.end !== now) continue;
    running.shift();
    const verified = Math.max(now, verifiers.sort((a, b) => a - b).shift() ?? 0) + verifyMs;
    verifiers.push(verified);
    landedAt = Math.max(landedAt, verified, now + reviewMs);
    freesAt.set(first.id, startEarly ? now : landedAt);
  }
  return landedAt;
}
