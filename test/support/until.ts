import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy. The limit only ends a test that would hang. */
export async function until(what, probe, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(25);
  }
}
