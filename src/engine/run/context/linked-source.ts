// An editable Python install and a Node workspace's links point at the checkout's source. Left
// alone, a worktree's tests would import that in place of their own.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import { unique } from '../../base/collections';
import { pathWithin } from '../../git/ignored-files';
import { statsOf } from '../../git/worktrees';

/** Source in the checkout, and what points at it. */
interface SourceLink {
  /** The path relative to the checkout's root. */
  source: string;
  through: string;
}

const COPIED_FROM_FOLDER = /"dir_info":\s*\{(?!\s*"editable":\s*true)/;
const INSTALLED = /(^|\/)(node_modules|site-packages)(\/|$)/;

/** The path from the top of the checkout, if it leads to source there. */
function sourceIn(checkout: string, path: string): string | null {
  const within =
    isAbsolute(path) && existsSync(path) ? pathWithin(checkout, realpathSync.native(path)) : null;
  return within === null || INSTALLED.test(within) ? null : within;
}

function sitePackages(checkout: string): string[] {
  const { VIRTUAL_ENV, CONDA_PREFIX, PATH = '' } = process.env;
  const prefixes = [
    ...[VIRTUAL_ENV ?? [], CONDA_PREFIX ?? []].flat(),
    ...PATH.split(delimiter)
      .filter(isAbsolute)
      .map((folder) => dirname(folder)),
    ...[join(homedir(), '.local'), join(checkout, '.venv'), join(checkout, 'venv')],
  ];
  return unique(prefixes).flatMap(sitePackagesOf);
}

function sitePackagesOf(prefix: string): string[] {
  return [
    join(prefix, 'Lib', 'site-packages'),
    ...namesIn(join(prefix, 'lib'))
      .filter((name) => name.startsWith('python'))
      .flatMap((name) =>
        ['site', 'dist'].map((kind) => join(prefix, 'lib', name, `${kind}-packages`)),
      ),
  ];
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // PATH often names folders that are missing or unreadable.
    return [];
  }
}

/** A `.pth` file lists folders of packages. A finder maps each package to its own folder. */
function foldersNamedIn(file: string): string[] {
  const text = statSync(file, { throwIfNoEntry: false })?.isFile()
    ? readFileSync(file, 'utf8')
    : '';
  if (file.endsWith('.pth')) return text.split(/\r?\n/);
  const mapped = [...text.matchAll(/'[\w.]+'[:,] '([^']+)'/g)];
  return mapped.map(([, path = '']) =>
    dirname(path.replaceAll('\\\\', '\\').replace(/[\\/]__init__\.py$/, '')),
  );
}

/** The folders of the checkout that Python imports from, wherever it runs. */
export function pythonLinks(checkout: string): SourceLink[] {
  const installs = sitePackages(checkout).flatMap((folder) =>
    namesIn(folder)
      .filter((name) => /\.pth$|^_+editable_.*\.py$/.test(name))
      .flatMap((name) => foldersNamedIn(join(folder, name)).map((path) => [path, folder] as const)),
  );
  const listed = (process.env.PYTHONPATH ?? '').split(delimiter);
  return [...listed.map((path) => [path, 'PYTHONPATH'] as const), ...installs].flatMap(
    ([path, through]) => {
      const source = sourceIn(checkout, path);
      return source === null ? [] : { source, through };
    },
  );
}

/** Python looks in PYTHONPATH first, so a worktree's own source wins. */
export function pythonPathFor(links: SourceLink[], folder: string): Record<string, string> {
  const own = unique(links.map(({ source }) => join(folder, source)));
  const PYTHONPATH = [...own, process.env.PYTHONPATH || []].flat().join(delimiter);
  return own.length > 0 ? { PYTHONPATH } : {};
}

/** Whether a worktree's environment holds a copy of its source, as after a plain `pip install .`. */
export const holdsCopyOfSource = (worktree: string) =>
  ['.venv', 'venv']
    .flatMap((name) => sitePackagesOf(join(worktree, name)))
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name, 'direct_url.json')))
    .some((file) => existsSync(file) && COPIED_FROM_FOLDER.test(readFileSync(file, 'utf8')));

/** The links in the checkout's `node_modules` to its own packages. */
export function workspaceLinks(checkout: string): SourceLink[] {
  const names = namesIn(join(checkout, 'node_modules')).flatMap((name) =>
    name.startsWith('@')
      ? namesIn(join(checkout, 'node_modules', name)).map((inner) => `${name}/${inner}`)
      : name,
  );
  return names.flatMap((name) => {
    const through = `node_modules/${name}`;
    const link = join(checkout, through);
    const source = statsOf(link)?.isSymbolicLink() ? sourceIn(checkout, link) : null;
    return source === null ? [] : { source, through };
  });
}

/**
 * Node looks for a package in the folders above a worktree, and so would find the checkout's links.
 * This gives the worktree its own, and returns them.
 */
export function linkWorkspaces(links: SourceLink[], folder: string): string[] {
  const missing = links.filter(({ through }) => !statsOf(join(folder, through)));
  for (const { source, through } of missing) {
    const link = join(folder, through);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(relative(dirname(link), join(folder, source)), link, 'junction');
  }
  return missing.map(({ through }) => through);
}

/** The links that still point outside the worktree, as when `setup` links all of `node_modules`. */
export const leadingOut = (links: SourceLink[], folder: string) =>
  links.filter(({ through }) => {
    const link = join(folder, through);
    return existsSync(link) && pathWithin(folder, realpathSync.native(link)) === null;
  });
