import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { messageOf, Refusal } from '../../base/refusal';
import { byLikeness, nearestName, taskLabel } from '../../base/words';
import { readYaml } from '../../base/yaml/source';
import { changeTo } from '../../base/yaml/validate';
import { CONFIG_FILE, type Config } from '../config/config';
import { defaultConfig, parseConfig } from '../config/parse-config';
import { parsePlan } from '../parse';
import { normalizePath } from '../paths';
import { resolveReference } from '../read/references/targets';
import { yamlText } from '../team/block';
import { readPlanFile } from './plan-file';

/**
 * Reports the entries of the config's `sequential` that have no effect, because their plan or task
 * does not exist.
 */
export function lostOrders(root: string, text: string): Diagnostic[] {
  if (!text.includes('sequential')) return [];
  const { itemsAt, spanOf, writtenAt } = readYaml(text, { start: 0, end: text.length });
  return itemsAt(['planloom', 'sequential']).flatMap((entry) => {
    const written = writtenAt([...entry, 'plan']);
    if (written === undefined) return [];
    const path = normalizePath(written, root);
    const plan = planAt(resolve(root, path));
    if (!plan) {
      const span = spanOf([...entry, 'plan']);
      const message = `There is no plan ${written}, so this entry orders nothing. Give its path from the repository's root, or remove the entry.`;
      const fixes = () => nearestFiles(root, path).map((near) => changeTo(span, yamlText(near)));
      return diagnostic('config-ignored-key', span, message, { fixes });
    }
    return itemsAt([...entry, 'tasks']).flatMap((item) => {
      const id = writtenAt(item);
      if (id === undefined || resolveReference(plan, { id, name: undefined }).length > 0) return [];
      const span = spanOf(item);
      const message = `${written} has no task with the id "${id}", so its order is not kept. List the id alone, as 3 for ${taskLabel('3')}.`;
      const fixes = () =>
        byLikeness(id, plan.tasks, (task) => task.id)
          .slice(0, 3)
          .map((task) => changeTo(span, yamlText(task.id)));
      return diagnostic('config-ignored-key', span, message, { fixes });
    });
  });
}

function planAt(file: string) {
  try {
    return parsePlan(readPlanFile(file));
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function nearestFiles(root: string, path: string): string[] {
  const folder = `${dirname(resolve(root, path))}/`;
  const near = existsSync(folder) && nearestName(posix.basename(path), readdirSync(folder));
  return near ? [posix.join(posix.dirname(path), near)] : [];
}

interface LoadedConfig {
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

/**
 * Reads the config without checking the plans that it names, which is fast enough for every
 * keystroke.
 */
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

/**
 * Explains why the config could not be read, since ignoring it would drop its caps. Undefined if
 * there is no config.
 */
function whyUnread(file: string, error: unknown): string | undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
    return `The file cannot be read: ${messageOf(error)}`;
  }
  const misnamed = file.replace(/yaml$/, 'yml');
  return existsSync(misnamed) ? `Rename ${basename(misnamed)} to ${CONFIG_FILE}.` : undefined;
}
