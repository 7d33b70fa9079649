import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { isError } from '../../base/diagnostic';
import { problemsIn, type Problem } from '../../base/refusal';
import { CONFIG_FILE } from '../config/config';
import { defaultConfig } from '../config/parse-config';
import type { PlanContext, RepositoryFiles } from '../graph/graph';
import { loadConfig, readConfig } from './config-file';

/** The root of the checkout that holds `path`, which may be a file or a folder. */
export const findRoot = (path: string) => nearestFolder(isCheckout, resolve(path));

/** Like git, this does not count an empty `.git` folder as a repository. */
function isCheckout(folder: string): boolean {
  const git = join(folder, '.git');
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, 'HEAD')));
}

const hasConfig = (folder: string) => existsSync(join(folder, CONFIG_FILE));

function nearestFolder(fits: (folder: string) => boolean, folder: string): string | undefined {
  if (fits(folder)) return folder;
  return dirname(folder) === folder ? undefined : nearestFolder(fits, dirname(folder));
}

/**
 * Returns the folder whose config applies: the repository's root or, outside a repository, the
 * nearest folder above the plan that has a config.
 */
export const configFolder = (planFile: string) =>
  findRoot(planFile) ?? nearestFolder(hasConfig, resolve(planFile));

/** What analysis needs to know about a plan's surroundings, and the errors in its config. */
export function planContext(planFile: string): { context: PlanContext; configProblems: Problem[] } {
  const root = findRoot(planFile);
  const home = configFolder(planFile);
  if (!home) return { context: { config: defaultConfig() }, configProblems: [] };
  const { config, file, text, diagnostics } = readConfig(home);
  return {
    context: {
      config,
      planPath: relative(home, resolve(planFile)).replaceAll(sep, '/'),
      files: root === undefined ? undefined : filesOnDisk(root),
    },
    configProblems: problemsIn(file, text, diagnostics.filter(isError)),
  };
}

/**
 * Returns the warnings in a plan's config. Each is about a setting that would be ignored, such as a
 * cap.
 */
export function configWarnings(planFile: string): Problem[] {
  const home = configFolder(planFile);
  if (!home) return [];
  const { file, text, diagnostics } = loadConfig(home);
  return problemsIn(
    file,
    text,
    diagnostics.filter((found) => !isError(found)),
  );
}

function filesOnDisk(root: string): RepositoryFiles {
  return {
    root,
    exists: (path) => existsSync(join(root, path)),
    read: (path) => readSource(join(root, path)),
    list(folder) {
      try {
        return readdirSync(join(root, folder), { withFileTypes: true })
          .filter(({ name }) => name !== '.git')
          .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name));
      } catch {
        // Plans name folders that do not exist yet.
        return [];
      }
    },
  };
}

/** In bytes. A larger file is data or a bundle, and reading it would slow down typing. */
const LARGEST_SOURCE = 200_000;
const MOST_SOURCES = 1000;

const sources = new Map<string, { stamp: string; text: string }>();

function readSource(file: string) {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_SOURCE) return undefined;
    const stamp = `${stats.ctimeMs} ${stats.size}`;
    if (sources.get(file)?.stamp !== stamp) {
      if (sources.size >= MOST_SOURCES) sources.clear();
      sources.set(file, { stamp, text: readFileSync(file, 'utf8') });
    }
    return sources.get(file);
  } catch {
    // Plans name files that do not exist yet.
    return undefined;
  }
}
