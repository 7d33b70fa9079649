import { uniqueBy } from '../../base/collections';
import { slice } from '../../base/text';
import { isGlob, isOutsideRepository, pathKey } from '../paths';
import type { FileEntry, Task } from '../plan';
import { commitMessageIn, readsAsCheck } from '../read/task-kind';
import type { GraphTask, Link, TaskNode } from './graph';

export const HUMAN = 'human';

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
  {
    text,
    workstream,
    othersListFiles,
  }: { text: string; workstream: string | null; othersListFiles: boolean },
): GraphTask {
  const { id, name, heading, body, context, done, codeBlocks, agent } = task;
  const manual = agent ? agent.value.toLowerCase() === HUMAN : task.readsAsManual;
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
    scripts: codeBlocks.flatMap(({ language, code }) =>
      language === 'sh' || language === 'bash' ? { language, code } : [],
    ),
  };
}
