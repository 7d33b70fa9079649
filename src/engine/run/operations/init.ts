import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/refusal';
import { listOf } from '../../base/words';
import { headOf, openRepository } from '../../git/repository';
import { CONFIG_FILE } from '../../plan/config/config';
import { withSetting } from '../../plan/config/edit';
import { parseConfig } from '../../plan/config/parse-config';
import { loadConfig } from '../../plan/disk/config-file';
import { noCommit } from '../proposing/machine';
import { readSettings } from '../proposing/settings';
import { NEED_VERIFY, proposeSettings, type Setting } from '../setting-up/settings';
import { tryCommands, type TrialOptions } from '../setting-up/trial';
import type { Proposal } from '../view/proposal';

/** What `init` would add to a repository's config. */
export interface InitProposal {
  checkout: string;
  /** The config as it is now. Empty if there is none. */
  text: string;
  /** A sentence on what was recognised. */
  found: string;
  settings: Setting[];
}

/** Whether the gate should offer to set the repository up. */
export const offersInit = ({ spec, resumes }: Proposal) =>
  resumes === null && !existsSync(join(spec.checkout, CONFIG_FILE));

/** Looks at the repository, and runs none of its commands. */
export async function proposeInit(path: string): Promise<InitProposal> {
  const repository = await openRepository(path);
  const { checkout, git } = repository;
  if (!(await headOf(git))) throw new Refusal(noCommit(repository));
  const { config, errors } = readSettings(checkout);
  if (errors.length > 0) throw new Refusal(errors);
  const { text } = loadConfig(checkout);
  const { tools, settings } = await proposeSettings(repository, config, text);
  const checks = config.planloom.verify ?? settings.find(({ key }) => key === 'planloom.verify');
  const found = [
    tools.length > 0 ? `This repository uses ${listOf(tools)}.` : 'No known project was found.',
    ...(checks ? [] : ['Set planloom.verify to a command that tests it.']),
  ].join(' ');
  return { checkout, text, found, settings };
}

const withSettings = (text: string, settings: Setting[]) =>
  settings.reduce((edited, { key, value }) => withSetting(edited, key.split('.'), value), text);

const configOf = ({ text, settings }: InitProposal) =>
  parseConfig(withSettings(text, settings)).config;

/** What a trial would run: the config's own commands too. */
export function commandsOf(proposal: InitProposal): string[] {
  const { setup, verify } = configOf(proposal).planloom;
  return [setup ?? [], verify ?? []].flat();
}

/** The proposal less these keys, and less what is of no use without them. */
export function without(proposal: InitProposal, keys: string[]): InitProposal {
  const rest = {
    ...proposal,
    settings: proposal.settings.filter(({ key }) => !keys.includes(key)),
  };
  if (configOf(rest).planloom.verify) return rest;
  return { ...rest, settings: rest.settings.filter(({ key }) => !NEED_VERIFY.includes(key)) };
}

/** Tries the commands. One that fails would fail every task, so `sound` leaves it out. */
export async function tryInit(proposal: InitProposal, options: TrialOptions = {}) {
  const repository = await openRepository(proposal.checkout);
  const config = configOf(proposal);
  const include = [
    ...readSettings(proposal.checkout).include,
    ...config.planloom.worktrees.include,
  ];
  const tried = await tryCommands(repository, { config, include }, options);
  const failed = tried.find(({ result }) => result === 'failed');
  const dropped = failed ? [`planloom.${failed.name}`, 'planloom.verify', ...NEED_VERIFY] : [];
  return { tried, sound: without(proposal, dropped) };
}

export function writeInit({ checkout, text, settings }: InitProposal): void {
  const { file, text: now } = loadConfig(checkout);
  if (now !== text) {
    throw new Refusal(`${CONFIG_FILE} was edited meanwhile, so it was left as it is. Try again.`);
  }
  writeFileSync(file, withSettings(text, settings));
}

export const describeValue = ({ value }: Setting) => [value].flat().join(', ');
