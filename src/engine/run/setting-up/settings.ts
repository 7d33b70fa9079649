import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { defaultAgent, runsScripts } from '../../agents/inspect';
import { valueAt } from '../../base/json';
import { readYaml } from '../../base/yaml/source';
import { ignoredFiles } from '../../git/ignored-files';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { HUMAN } from '../../plan/graph/graph-task';
import { suggestSetup } from '../proposing/suggest-setup';
import { ownFolders } from '../storage/paths';
import { recognise } from './ecosystems';

export interface Setting {
  /** Such as `planloom.verify`. */
  key: string;
  value: string | number | boolean | string[] | { agent: string; final: true; tasks: false };
  why: string;
  /** A part of a proposed command, which is tried instead if the whole fails. */
  fallback?: string;
}

const RUN_CAP_USD = 25;
/** Local settings that a project seldom runs without. Any other suffix may name a deployment. */
const LOCAL_FILE = /^(\.env(\.(local|dev|development|test|testing|ci))*|\.dev\.vars|\.npmrc)$/;
const DEPLOYMENT =
  /(?<![a-z])((pre)?prod(uction)?|prd|stag(e|ing)|stg|uat|live|release|deploy(ment)?s?|infra|ops|terraform|k8s|helm)(?![a-z])/i;
const SAYS_DEPLOYED = /^\W*(export\s+)?(\w+_)?(ENV|ENVIRONMENT|STAGE)\s*=\s*["']?(prod|stag)/im;

/**
 * Patterns for the ignored settings that agents may have. Each matches one file, since a bare `.env`
 * would also match `deploy/production/.env`, even one that is created later.
 */
async function localFiles(repository: Repository, config: Config): Promise<string[]> {
  const { git, checkout } = repository;
  const candidates = await ignoredFiles(
    git,
    ['.env', '.env.*', '.dev.vars', '.npmrc'],
    ownFolders(repository, config),
  );
  const isLocal = (path: string) => {
    const file = join(checkout, path);
    if (!LOCAL_FILE.test(basename(path)) || !statSync(file, { throwIfNoEntry: false })?.isFile())
      return false;
    // A `.env` is often a link to the settings that are in use, or a copy of them.
    const target = relative(realpathSync(checkout), realpathSync(file));
    const text = readFileSync(file, 'utf8')
      .replaceAll('\0', '')
      .replace(/^\s*#.*/gm, '');
    return !DEPLOYMENT.test(`${path} ${target}`) && !SAYS_DEPLOYED.test(text);
  };
  return candidates
    .filter(isLocal)
    .map((path) => `/${path.replace(/[\\*?[]/g, '\\$&')}`)
    .sort();
}

/** The agent that would review the result. Undefined if none that can is installed or configured. */
export function reviewerFor(config: Config): string | undefined {
  const { review, agent, agents } = config.planloom;
  const chosen = review?.agent ?? agent;
  const custom = Object.keys(agents).filter((name) => agents[name]?.command);
  const names = chosen ? [chosen] : [defaultAgent(config), ...custom];
  return names.find((name) => name && name !== HUMAN && !runsScripts(name));
}

/** These gain nothing without a `verify`. */
export const NEED_VERIFY = ['planloom.verifySlots', 'planloom.startEarly'];

/** The settings that suit this repository, except those that its config `text` already has. */
export async function proposeSettings(repository: Repository, config: Config, text: string) {
  const { tools, setup, verify, verifyWithoutCi } = await recognise(repository);
  const include = await localFiles(repository, config);
  const agent = reviewerFor(config);
  const finalReview = 'reviews the whole result against the plan, and its findings are fixed.';
  const hasCap = Object.keys(config.budgets).some((key) =>
    /^per(Run|Phase|Subagent)USD$/.test(key),
  );
  const checks = Boolean(config.planloom.verify ?? verify);
  const wanted: [string, Setting['value'] | null | undefined, string][] = [
    [
      'planloom.setup',
      setup || (await suggestSetup(repository, config)),
      'Gives each worktree its own dependencies.',
    ],
    [
      'planloom.verify',
      verify,
      `Must pass before a task lands.${verify === verifyWithoutCi ? '' : " It includes the checks of the project's CI."}`,
    ],
    [
      'planloom.verifySlots',
      checks && 2,
      'Verifies two tasks at once. Tests that need a port can add PLANLOOM_SLOT to it.',
    ],
    [
      'planloom.startEarly',
      checks,
      'Starts a task while its dependencies are being verified. It can waste money when one fails.',
    ],
    [
      'planloom.repair',
      true,
      "Sends a failed check or a conflict back to the task's agent instead of halting the run. Each repair costs a turn.",
    ],
    config.planloom.review
      ? ['planloom.review.final', agent !== undefined, `At the end, ${agent} ${finalReview}`]
      : [
          'planloom.review',
          agent && { agent, final: true, tasks: false },
          `At the end, ${agent} ${finalReview}`,
        ],
    [
      'planloom.worktrees.include',
      include.length > 0 && include,
      'Ignored files that each worktree gets. Agents can read them.',
    ],
    [
      'budgets.perRunUSD',
      !hasCap && RUN_CAP_USD,
      'The most that one run may spend, in US dollars.',
    ],
  ];
  const { data } = readYaml(text, { start: 0, end: text.length });
  const fallback = verify === verifyWithoutCi ? undefined : verifyWithoutCi;
  const settings = wanted.flatMap(([key, value, why]): Setting[] =>
    value && (valueAt(data, key.split('.')) ?? null) === null
      ? [{ key, value, why, ...(key === 'planloom.verify' && { fallback }) }]
      : [],
  );
  return { tools, settings };
}
