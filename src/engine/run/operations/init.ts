import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultAgent } from '../../agents/inspect';
import { unique } from '../../base/collections';
import { Refusal } from '../../base/refusal';
import { listOf } from '../../base/words';
import { headOf, openRepository } from '../../git/repository';
import { CONFIG_FILE } from '../../plan/config/config';
import { withSetting } from '../../plan/config/edit';
import { parseConfig } from '../../plan/config/parse-config';
import { loadConfig } from '../../plan/disk/config-file';
import { noCommit } from '../proposing/machine';
import { readSettings } from '../proposing/settings';
import { addInstructions, instructionFiles } from '../setting-up/instructions';
import { NEED_VERIFY, proposeSettings, reviewerFor, type Setting } from '../setting-up/settings';
import { tryCommands, type TrialOptions, type Tried } from '../setting-up/trial';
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

/** Whether the approval prompt should offer to create a config for the repository. */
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
    ...(config.planloom.review || reviewerFor(config)
      ? []
      : ['No agent was found for a final review.']),
  ].join(' ');
  const files = instructionFiles(checkout, defaultAgent(config));
  const why = 'Adds a section that teaches your coding agent to write plans that run concurrently.';
  if (files.length > 0) settings.push({ key: INSTRUCTIONS, value: files, why });
  return { checkout, text, found, settings };
}

/** The one item of a proposal that is not a key of the config. Its value lists the files to add to. */
const INSTRUCTIONS = 'instructions';

const withSettings = (text: string, settings: Setting[]) =>
  settings
    .filter(({ key }) => key !== INSTRUCTIONS)
    .reduce((edited, { key, value }) => withSetting(edited, key.split('.'), value), text);

/** The files that `writeInit` would write, relative to the checkout. */
export const filesOfInit = ({ settings }: InitProposal) =>
  unique(
    settings.flatMap(({ key, value }) =>
      key === INSTRUCTIONS && Array.isArray(value) ? value : CONFIG_FILE,
    ),
  );

const configOf = ({ text, settings }: InitProposal) =>
  parseConfig(withSettings(text, settings)).config;

/** The commands that a trial would run, including those that the config already has. */
export function commandsOf(proposal: InitProposal): string[] {
  const { setup, verify } = configOf(proposal).planloom;
  return [setup ?? [], verify ?? []].flat();
}

/** Returns the proposal without these keys, and without the settings that depend on them. */
export function without(proposal: InitProposal, keys: string[]): InitProposal {
  const rest = {
    ...proposal,
    settings: proposal.settings.filter(({ key }) => !keys.includes(key)),
  };
  if (configOf(rest).planloom.verify) return rest;
  return { ...rest, settings: rest.settings.filter(({ key }) => !NEED_VERIFY.includes(key)) };
}

interface InitOptions extends TrialOptions {
  /** Lets the user correct a command that has failed. Returns undefined if they give up on it. */
  edit?: (failed: Tried) => Promise<string | undefined>;
}

/**
 * Tries the commands, until they pass or the user gives up. A command that fails would fail every
 * task, so `sound` leaves it out.
 */
export async function tryInit(
  proposal: InitProposal,
  options: InitOptions = {},
): Promise<{ tried: Tried[]; sound: InitProposal }> {
  const repository = await openRepository(proposal.checkout);
  const config = configOf(proposal);
  const include = [
    ...readSettings(proposal.checkout).include,
    ...config.planloom.worktrees.include,
  ];
  const tried = await tryCommands(repository, { config, include }, options);
  const failed = tried.find(({ result }) => result === 'failed');
  if (!failed) return { tried, sound: without(proposal, []) };
  const key = `planloom.${failed.name}`;
  const proposed = proposal.settings.find((setting) => setting.key === key);
  const edited = (await options.edit?.(failed))?.trim();
  const value = edited || proposed?.fallback;
  if (!value) return { tried, sound: without(proposal, [key, 'planloom.verify', ...NEED_VERIFY]) };
  if (!edited) options.onStep?.(`${failed.command} failed, so the checks from CI are left out.`);
  const next = {
    key,
    value,
    why: proposed?.why ?? '',
    fallback: edited ? proposed?.fallback : undefined,
  };
  const settings = proposed
    ? proposal.settings.map((setting) => (setting === proposed ? next : setting))
    : [next, ...proposal.settings];
  return tryInit({ ...proposal, settings }, options);
}

export function writeInit(proposal: InitProposal): void {
  const { checkout, text, settings } = proposal;
  const { file, text: now } = loadConfig(checkout);
  if (now !== text) {
    throw new Refusal(`${CONFIG_FILE} was edited meanwhile, so it was left as it is. Try again.`);
  }
  for (const name of filesOfInit(proposal)) {
    if (name === CONFIG_FILE) writeFileSync(file, withSettings(text, settings));
    else addInstructions(join(checkout, name));
  }
}

export const describeValue = ({ value }: Setting) =>
  typeof value === 'object' && !Array.isArray(value)
    ? Object.entries(value)
        .map((entry) => entry.join(': '))
        .join(', ')
    : [value].flat().join(', ');
