import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy. The limit only ends a test that would hang. */
export async function until(what, probe, limitMs = 180_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(25);
  }
}

/**
 * For tests of a time limit, which must strike only once the work has reached a certain point.
 * `attempt` gives nothing if the limit struck before that, and then gets one twice as long.
 * It makes no failure pass: an assertion that throws ends the test.
 */
export async function withEnoughTime(firstMs, attempt) {
  for (let limitMs = firstMs; limitMs <= 100_000; limitMs *= 2) {
    const result = await attempt(limitMs);
    if (result) return result;
  }
  throw new Error('The work never reached the point at which its time limit should strike');
}
