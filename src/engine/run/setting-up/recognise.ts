import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import type { Repository } from '../../git/repository';
import { inFolders, MOST_FOLDERS } from '../proposing/suggest-setup';
import { ECOSYSTEMS, type Folder } from './ecosystems';

/** What lies here is about the project, and no part of it. */
const ASIDE = /^(\..*|docs?|examples?|samples?|fixtures?|vendor|third_party|templates?)$/;

/** The tools that the repository is built with, and their commands: at the top, or else one folder down. */
export async function recognise({ git, checkout }: Repository) {
  const tracked = await git.list(['ls-tree', '-r', '-z', '--name-only', 'HEAD']);
  const projectsIn = (name: string) => {
    const prefix = name === '.' ? '' : `${name}/`;
    const paths = tracked.flatMap((p) => (p.startsWith(prefix) ? p.slice(prefix.length) : []));
    const known = new Set(paths);
    const folder: Folder = {
      paths,
      has: (path) => known.has(path),
      read(path) {
        const file = join(checkout, name, path);
        return known.has(path) && existsSync(file) ? readFileSync(file, 'utf8') : '';
      },
    };
    return ECOSYSTEMS.flatMap((ecosystem) => ecosystem(folder) ?? []).map((p) => ({ ...p, name }));
  };
  const below = () => {
    const names = unique(tracked.flatMap((path) => /^[^/]+(?=\/)/.exec(path) ?? []));
    const found = names.filter((name) => !ASIDE.test(name)).flatMap(projectsIn);
    return unique(found.map(({ name }) => name)).length > MOST_FOLDERS ? [] : found;
  };
  const atTheTop = projectsIn('.');
  // A package.json that only installs a formatter must not hide the projects beneath it.
  const isWhole = atTheTop.some(({ verify }) => verify.length > 0);
  const projects = isWhole
    ? atTheTop
    : [...atTheTop, ...below().filter((p) => p.verify.length > 0 || atTheTop.length === 0)];
  const line = (key: 'setup' | 'verify') =>
    inFolders(projects.filter((p) => p[key].length > 0).map((p) => [p.name, p[key].join(' && ')]));
  const tools = unique(projects.map(({ tool }) => tool));
  return { tools, setup: line('setup'), verify: line('verify') };
}
