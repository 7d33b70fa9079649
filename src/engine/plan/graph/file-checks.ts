import { posix } from 'node:path';
import { unique } from '../../base/collections';
import { diagnostic, type Diagnostic, type Fix } from '../../base/diagnostic';
import { slice, type Span } from '../../base/text';
import { nearestName, tasksLabel } from '../../base/words';
import { cached, captures, scanTasks } from '../scan';
import { isGlob, isOutsideRepository } from '../paths';
import type { FileEntry, Plan } from '../plan';
import { addDependency } from './edits';
import {
  idsOf,
  isAnnotated,
  isPending,
  needsIn,
  type Link,
  type RepositoryFiles,
  type TaskNode,
} from './graph';
import { isBarrier, sharedPath, type Overlap } from './implicit-edges';
import { PathIndex } from './path-index';

/**
 * Matches scaffolding commands, such as `npm create`, which write files that a plan does not list.
 */
const GENERATOR = new RegExp(
  `(?:^[ \\t$]*|\`|&& ?)((?:${[
    /(?:npm|pnpm|yarn|bun|flutter|dart) create/,
    /(?:npx|bunx|(?:pnpm|yarn) dlx) (?:-\S+ )?(?:create-\S+|degit|\S+ (?:--)?(?:init|new|create|generate)|shadcn\S* add)/,
    /(?:npm|pnpm|yarn|bun|uv|poetry|cargo|go mod|swift package|gradle|bundle) init/,
    /(?:cargo|poetry|dotnet|laravel|mix|nest|ng|(?:bin\/)?rails) (?:phx\.)?(?:new|generate|g)/,
    /(?:django-admin|python3? manage\.py) start(?:project|app)/,
    /composer create-project|php artisan make:\w+|cookiecutter|mvn archetype:generate/,
  ]
    .map(({ source }) => source)
    .join('|')})\\b[^\`\\n]*)`,
  'gm',
);

const generatorsIn = cached(({ name, prose, code }) =>
  captures(`${name}\n${prose}\n${code}`, GENERATOR),
);

const lettersOf = (text: string) => text.toLowerCase().replace(/[-_]/g, '');

/**
 * Returns a test of whether a generator command, in the task at `index` or an earlier one, may
 * create a file. In an existing folder the command must name the file, so that typos there are
 * still reported.
 */
function scaffolding(plan: Plan, files: RepositoryFiles) {
  let commands: { command: string; at: number }[] | undefined;
  return (path: string, index: number): boolean => {
    commands ??= scanTasks(plan).flatMap(({ task, scan }, at) =>
      task.done ? [] : generatorsIn(scan).map((command) => ({ command, at })),
    );
    if (commands.length === 0) return false;
    const folder = posix.dirname(path);
    const isOpen = folder === '.' || !files.exists(folder);
    const [stem = ''] = lettersOf(posix.basename(path)).split('.');
    const makes = (command: string) => isOpen || lettersOf(command).split(/\W+/).includes(stem);
    return commands.some(({ command, at }) => at <= index && makes(command));
  };
}

export function fileOverlaps(plan: Plan, overlaps: Overlap[], links: Link[]): Diagnostic[] {
  const barriersOf = needsIn(links.filter(({ reason }) => reason === 'barrier'));
  const effect = plan.tasks.some(isAnnotated) ? '' : ' (independent tasks then run side by side)';
  return overlaps.map(({ node, file, earlier }) => {
    const others = unique(earlier.map((write) => write.node)).reverse();
    const who = tasksLabel(idsOf(others));
    const what =
      earlier.length === 1 ? sharedPath(file.path, earlier[0]?.file.path ?? '') : file.path;
    const message = `${who} also ${others.length === 1 ? 'writes' : 'write'} ${what}, and no order is declared, so ${node.label} goes after. Add depends_on to say so.`;
    // An annotated task does not wait for barriers, so the fix must list those too.
    const needs = () => idsOf(unique([...others, ...barriersOf(node)]));
    return diagnostic('file-overlap', file.span, message, {
      related: earlier.slice(0, 5).map((write) => ({
        span: write.file.span,
        message: `${write.node.label} writes ${write.file.path}`,
      })),
      fixes: () => [
        {
          title: `Add depends_on: ${tasksLabel(needs())}${effect}`,
          edits: addDependency(plan, node.task.id, ...needs()),
        },
      ],
    });
  });
}

export const barriers = (nodes: TaskNode[]): Diagnostic[] =>
  nodes.filter(isBarrier).map(({ label, task }) => {
    const message = `${label} lists no files, so it waits for every earlier task, and later tasks without depends_on wait for it. List its files, or add depends_on.`;
    return diagnostic('no-files', task.heading, message);
  });

export function outside(path: string, span: Span): Diagnostic {
  const message = `${path} is outside the repository, so no worktree can isolate it and a change to it will not land. Use a path inside the repository, or make this change yourself.`;
  return diagnostic('path-outside-repo', span, message);
}

/**
 * Reports writes outside the repository, and files to modify that neither exist nor get created.
 */
export function pathProblems(plan: Plan, nodes: TaskNode[], files?: RepositoryFiles): Diagnostic[] {
  const made = nodes
    .flatMap(({ writes }) => writes)
    .filter(({ action }) => action !== 'modify' && action !== 'delete');
  const index = new PathIndex<null>();
  const madePaths = files ? unique(made.map(({ path }) => path)) : [];
  for (const path of madePaths) index.add(path, null);

  const isScaffolded = files && scaffolding(plan, files);

  const check = (file: FileEntry, node: TaskNode) => {
    const { path, action, span } = file;
    if (isOutsideRepository(path)) return outside(path, span);
    if (!files || action !== 'modify' || isGlob(path) || files.exists(path)) return [];
    if (index.overlapsAny(path) || isScaffolded?.(path, node.index)) return [];
    const message = `${path} does not exist, and no task creates it. Correct the path, or list it under Create.`;
    const fixes = () =>
      nearestPaths(path, madePaths, files).flatMap((p) => correctPathFix(plan, file, p));
    return diagnostic('missing-file', span, message, { fixes });
  };
  return nodes
    .filter(isPending)
    .flatMap((node) => node.writes.flatMap((file) => check(file, node)));
}

const SLACK = 0.34;

function nearestPaths(path: string, made: string[], files: RepositoryFiles): string[] {
  let onDisk: string | undefined = '';
  for (const name of path.match(/[^/]+\/?/g) ?? []) {
    const nearest: string | undefined = nearestName(name, files.list(onDisk), SLACK);
    onDisk = nearest && onDisk + nearest;
    if (onDisk === undefined) break;
  }
  const nameOf = (whole: string) => whole.replace(/.*\/(?=.)/, '');
  const alike = made.filter((other) => nearestName(nameOf(path), [nameOf(other)], SLACK));
  return unique([onDisk, nearestName(path, alike, 1)].flatMap((found) => found ?? []));
}

/**
 * Returns the fix that corrects a path. A path expanded from braces gets none, since it has no text
 * of its own to replace.
 */
function correctPathFix({ text }: Plan, { span, path }: FileEntry, better: string): Fix[] {
  const offset = slice(text, span).replaceAll('\\', '/').indexOf(path);
  if (offset === -1) return [];
  const start = span.start + offset;
  const edit = { span: { start, end: start + path.length }, text: better };
  return [{ title: `Change to ${better}`, edits: [edit] }];
}
