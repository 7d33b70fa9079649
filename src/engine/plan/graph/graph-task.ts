import { posix } from 'node:path';
import { uniqueBy } from '../../base/collections';
import { diagnostic, type Diagnostic } from '../../base/diagnostic';
import { slice, type Spanned } from '../../base/text';
import { nearestName } from '../../base/words';
import { changeTo } from '../../base/yaml/validate';
import type { Config } from '../config/config.generated';
import { BUILT_IN_AGENT_NAMES } from '../config/parse-config';
import { isGlob, isOutsideRepository, normalizePath, pathKey } from '../paths';
import type { FileEntry, Task } from '../plan';
import { commitMessageIn, readsAsCheck } from '../read/task-kind';
import type { GraphTask, Link, TaskNode } from './graph';

export const HUMAN = 'human';

export const isManual = ({ agent, readsAsManual }: Task) =>
  agent ? agent.value.toLowerCase() === HUMAN : readsAsManual;

const LEADING_CD = /^\s*cd\s+(?:"([^"]+)"|'([^']+)'|([^\s&;|]+))\s*&&/;

/**
 * A check that names `/path/to/checkout` must test the task's worktree instead, so that path is made
 * relative. `folder` is where the command's leading `cd`s have taken it, with `/` for the worktree.
 */
function inWorktree(command: string, root: string | undefined, folder = '/'): string {
  if (!root || root.length <= 1) return command;
  const first = LEADING_CD.exec(command)?.[0] ?? command;
  const relative = first.replaceAll(root, (_, at: number) => {
    const [before = ' ', after = ' '] = [first[at - 1], first[at + root.length]];
    if (/[\w./-]/.test(before) || /[\w.-]/.test(after)) return root;
    return posix.relative(folder, '/') || '.';
  });
  const target = LEADING_CD.exec(relative)?.slice(1).join('');
  if (!target) return relative + command.slice(first.length);
  const next = posix.join(folder, normalizePath(target));
  return relative + inWorktree(command.slice(first.length), root, next);
}

export const listsFiles = ({ filesList, files }: Task) =>
  filesList !== undefined || files.length > 0;

export const pathsInside = (files: FileEntry[]) =>
  uniqueBy(
    files.map(({ path }) => path).filter((path) => !isOutsideRepository(path)),
    pathKey,
  );

/**
 * Builds a task of the graph. If there are several links to one dependency, the first supplies the
 * reason.
 */
export function graphTaskOf(
  { task, writes, reads }: TaskNode,
  links: Link[],
  { text, root, othersListFiles }: { text: string; root?: string; othersListFiles: boolean },
  { workstream, landsWith }: Pick<GraphTask, 'workstream' | 'landsWith'>,
): GraphTask {
  const { id, name, heading, body, context, done, codeBlocks, agent } = task;
  const manual = isManual(task);
  const checks = (task.checks ?? []).flatMap(({ value }) => (value ? inWorktree(value, root) : []));
  const commitMessage = commitMessageIn(slice(text, body));
  const unlisted = othersListFiles ? 'unless-denied' : 'no';
  const listed = writes.length === 0 ? 'yes' : 'no';
  return {
    id,
    name,
    heading,
    body,
    context,
    writes: pathsInside(writes),
    reads: pathsInside(reads),
    creates: pathsInside(writes.filter(({ action, path }) => action === 'create' && !isGlob(path))),
    needs: uniqueBy(links, ({ need }) => need)
      .sort((a, b) => a.need.index - b.need.index)
      .map(({ need, reason, why }) => ({ id: need.task.id, reason, why })),
    workstream,
    done,
    mayChangeNothing: listsFiles(task) ? listed : unlisted,
    ...(agent && { namedAgent: agent.value }),
    ...(manual && { manual }),
    ...(readsAsCheck(task) && { isCheck: true }),
    ...(commitMessage && { commitMessage }),
    ...(checks.length > 0 && { checks }),
    ...(landsWith && { landsWith }),
    scripts: codeBlocks.flatMap(({ language, code }) =>
      language === 'sh' || language === 'bash' ? { language, code } : [],
    ),
  };
}

/** Warns about a check that will not run, and about an agent's name that looks misspelt. */
export function fieldProblems({ checks = [], agent, done }: Task, config: Config): Diagnostic[] {
  if (done) return [];
  const message =
    'This check will not run, because it is not one command in backticks. Write it as **check:** `npm test`.';
  return [
    ...checks.flatMap(({ value, span }) =>
      value ? [] : diagnostic('unread-check', span, message),
    ),
    ...(agent && agent.value.toLowerCase() !== HUMAN ? misspeltAgent(agent, config) : []),
  ];
}

/**
 * Warns about a near miss of an agent's name. Any other unknown name is a role for the default
 * agent.
 */
export function misspeltAgent(
  { value, span }: Spanned<string>,
  { planloom }: Config,
): Diagnostic[] {
  const names = [...BUILT_IN_AGENT_NAMES, ...Object.keys(planloom.agents), HUMAN];
  // "coder" is a common role, and one letter away from "codex".
  const near =
    names.includes(value) || /^coder$/i.test(value) ? undefined : nearestName(value, names, 0.4);
  if (!near) return [];
  const message = `There is no agent "${value}", so the default agent would do this work. Did you mean ${near}?`;
  return [diagnostic('unknown-agent', span, message, { fixes: () => [changeTo(span, near)] })];
}
