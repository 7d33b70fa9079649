import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isError } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import type { Config } from '../../plan/config/config';
import { loadConfig } from '../../plan/disk/config-file';
import { hashOf } from '../core/names';
import type { Overrides } from '../core/spec';

const MOST_PARALLEL = 8;

/** The checkout's `guardrail.config.yaml` and `.worktreeinclude`. */
export function readSettings(checkout: string) {
  const { config, file, text, diagnostics } = loadConfig(checkout);
  const includeFile = join(checkout, '.worktreeinclude');
  const listed = existsSync(includeFile) ? readFileSync(includeFile, 'utf8') : '';
  const lines = listed.split('\n').map((line) => line.trim());
  const patterns = [...config.planloom.worktrees.include, ...lines.filter((l) => /^[^#]/.test(l))];
  return {
    config,
    hash: hashOf(text, listed),
    // People write `./.env`, which git would match with nothing.
    include: patterns.map((pattern) => pattern.replace(/^(!?)\.\//, '$1/')),
    errors: problemsIn(file, text, diagnostics.filter(isError)),
    warnings: problemsIn(
      file,
      text,
      diagnostics.filter((found) => !isError(found)),
    ),
  };
}

export function withOverrides(
  config: Config,
  { agent, maxParallel, keepGoing }: Overrides,
): Config {
  const maxParallelSubagents = maxParallel ?? config.concurrency.maxParallelSubagents;
  const inRange = maxParallelSubagents >= 1 && maxParallelSubagents <= MOST_PARALLEL;
  if (!Number.isInteger(maxParallelSubagents) || !inRange) {
    throw new Refusal(`--max-parallel must be a whole number from 1 to ${MOST_PARALLEL}.`);
  }
  return {
    ...config,
    concurrency: { ...config.concurrency, maxParallelSubagents },
    planloom: { ...config.planloom, ...(agent && { agent }), ...(keepGoing && { keepGoing }) },
  };
}
