import type { RunSpec } from './spec';

/** Where each kind of job starts to count `PLANLOOM_SLOT`, so that ports derived from it differ. */
export function firstSlots({ concurrency, config }: RunSpec) {
  const review = concurrency + (config.planloom.verifySlots ?? 1);
  return { verify: concurrency, review, prepared: review + concurrency };
}
