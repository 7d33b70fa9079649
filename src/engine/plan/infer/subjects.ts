import { unique } from '../../base/collections';
import type { PlanContext } from '../graph/graph';
import { normalizePath } from '../paths';
import type { FileEntry, Plan } from '../plan';
import type { Subject } from './evidence';
import { isTestFile, pathsInProse } from './mentioned-paths';
import { captures, cached, scanTasks } from './scan';

const guessedFiles = cached((scan) => {
  const sentences = `${scan.name}\n${scan.prose}`;
  const created = captures(sentences, /\b(?:creates?|new)\b[^`\n]{0,30}`([^`\s]+)`/gi);
  const paths = pathsInProse(scan);
  return {
    writes: unique(paths.map((path) => normalizePath(path))),
    creates: paths.filter((path) => created.includes(path)).map((path) => normalizePath(path)),
  };
});

export function subjectsOf(plan: Plan, { files }: PlanContext): Subject[] {
  const pathsOf = (entries: FileEntry[]) =>
    unique(entries.map(({ path }) => normalizePath(path, files?.root)));
  return scanTasks(plan).map(({ task, scan }, index) => {
    if (task.files.length === 0) {
      return { index, task, scan, ...guessedFiles(scan), listsFiles: false };
    }
    const writes = pathsOf(task.files.filter(({ action }) => action !== 'read'));
    const creates = pathsOf(task.files.filter(({ action }) => action === 'create'));
    return { index, task, scan, writes, creates, listsFiles: true };
  });
}

export const onlyTests = ({ writes, listsFiles, task }: Subject) =>
  listsFiles ? writes.length > 0 && writes.every(isTestFile) : /\btests\b/i.test(task.name);

const NOT_SOURCE = /^(|(ba|z)?sh|shell|console|powershell|te?xt|markdown|md|diff)$/;

export const showsCode = ({ task }: Subject) =>
  task.codeBlocks.some(({ language }) => !NOT_SOURCE.test(language));
