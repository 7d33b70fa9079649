import { basename } from 'node:path';
import { unique } from '../../base/collections';
import { readYaml } from '../../base/yaml/source';
import { ignoredFiles } from '../../git/ignored-files';
import type { Repository } from '../../git/repository';
import type { Config } from '../../plan/config/config';
import { suggestSetup } from '../proposing/suggest-setup';
import { ownFolders } from '../storage/paths';
import { recognise } from './ecosystems';

export interface Setting {
  /** Such as `planloom.verify`. */
  key: string;
  value: string | number | boolean | string[];
  why: string;
}

const RUN_CAP_USD = 25;
/** Local settings that a project seldom runs without. Production's are not for agents. */
const LOCAL_FILES = ['.env', '.env.*', '.dev.vars', '.npmrc', '!.env.prod*', '!.env.staging*'];

/** These gain nothing without a `verify`. */
export const NEED_VERIFY = ['planloom.verifySlots', 'planloom.startEarly'];

/** The settings that suit this repository, less those that its config `text` has already. */
export async function proposeSettings(repository: Repository, config: Config, text: string) {
  const { tools, setup, verify } = await recognise(repository);
  const local = await ignoredFiles(repository.git, LOCAL_FILES, ownFolders(repository, config));
  const include = unique(local.map((path) => basename(path))).sort();
  const hasCap = Object.keys(config.budgets).some((key) =>
    /^per(Run|Phase|Subagent)USD$/.test(key),
  );
  const checks = Boolean(config.planloom.verify ?? verify);
  const wanted: [string, Setting['value'] | null, string][] = [
    [
      'planloom.setup',
      setup || (await suggestSetup(repository, config)),
      'Gives each worktree its own dependencies.',
    ],
    ['planloom.verify', verify, 'Must pass before a task lands.'],
    [
      'planloom.verifySlots',
      checks && 2,
      'Verifies two tasks at once. Tests that need a port can add PLANLOOM_SLOT to it.',
    ],
    [
      'planloom.startEarly',
      checks,
      'Starts a task while those it needs are verified. It can waste money when one fails.',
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
  const written = (key: string) =>
    key.split('.').reduce((block, name) => (block as Record<string, unknown> | null)?.[name], data);
  const settings = wanted.flatMap(([key, value, why]): Setting[] =>
    value && (written(key) ?? null) === null ? [{ key, value, why }] : [],
  );
  return { tools, settings };
}
