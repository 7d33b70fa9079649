import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { messageOf } from '../../base/refusal';
import { CONFIG_FILE, type Config } from '../config/config';
import { defaultConfig, parseConfig } from '../config/parse-config';
import { lostOrders } from './sequential';

export interface LoadedConfig {
  config: Config;
  file: string;
  /** Empty when there is no file. */
  text: string;
  /** Errors and warnings. With an error, `config` is the default one. */
  diagnostics: Diagnostic[];
}

/** The config, checked also against the plans that it names. */
export function loadConfig(root: string): LoadedConfig {
  const read = readConfig(root);
  return { ...read, diagnostics: [...read.diagnostics, ...lostOrders(root, read.text)] };
}

/** The config by itself, which is quick enough for every keystroke. */
export function readConfig(root: string): LoadedConfig {
  const file = join(root, CONFIG_FILE);
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    const message = whyUnread(file, error);
    const diagnostics = message ? [diagnostic('config-syntax', { start: 0, end: 0 }, message)] : [];
    return { config: defaultConfig(), file, text: '', diagnostics };
  }
  return { ...parseConfig(text), file, text };
}

/** Undefined when there simply is no config. One that is passed over would drop its caps. */
function whyUnread(file: string, error: unknown): string | undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
    return `The file cannot be read: ${messageOf(error)}`;
  }
  const misnamed = file.replace(/yaml$/, 'yml');
  return existsSync(misnamed) ? `Rename ${basename(misnamed)} to ${CONFIG_FILE}.` : undefined;
}
