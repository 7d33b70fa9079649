import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withCapTokens } from '../../agents/inspect';
import { isError } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import { listOf } from '../../base/words';
import type { Config } from '../../plan/config/config';
import { loadConfig } from '../../plan/disk/config-file';
import { hashOf } from '../core/names';
import { RUNNERS, type Overrides } from '../core/spec';

const MOST_PARALLEL = 8;
const MOST_IN_CONTAINERS = 64;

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
  { agent, maxParallel, keepGoing, capTokens, runner: chosen }: Overrides,
): Config {
  const runner = RUNNERS.find((name) => name === (chosen ?? config.planloom.runner ?? 'local'));
  if (!runner)
    throw new Refusal(`There is no runner "${chosen}". Choose ${listOf([...RUNNERS], 'or')}.`);
  const slots = runner === 'local' ? undefined : config.planloom.runners?.[runner]?.slots;
  const most = runner === 'local' ? MOST_PARALLEL : MOST_IN_CONTAINERS;
  const maxParallelSubagents = maxParallel ?? slots ?? config.concurrency.maxParallelSubagents;
  const inRange = maxParallelSubagents >= 1 && maxParallelSubagents <= most;
  if (!Number.isInteger(maxParallelSubagents) || !inRange) {
    throw new Refusal(`--max-parallel must be a whole number from 1 to ${most}.`);
  }
  return {
    ...config,
    concurrency: { ...config.concurrency, maxParallelSubagents },
    planloom: {
      ...config.planloom,
      ...(agent && { agent }),
      ...(chosen && { runner }),
      ...(capTokens !== undefined && { agents: withCapTokens(config.planloom.agents, capTokens) }),
      ...(keepGoing && { keepGoing }),
    },
  };
}
