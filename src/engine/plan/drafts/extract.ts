// Works out from a task's text which code block becomes which file.
import { posix } from 'node:path';
import type { Subject } from '../infer/evidence';
import { baseName, endAlike, isSource, isTestFile } from '../infer/mentioned-paths';
import { isGlob, isOutsideRepository, normalizePath } from '../paths';
import type { CodeBlock, Plan } from '../plan';
import { applyEdit, type DraftEdit } from './apply';
import { isWhole, languageNamed, languageOf } from './source';

/** A code block, with the prose that introduces it and the file that it belongs to. */
interface Placed {
  path: string | undefined;
  lead: string;
  code: string;
}

/**
 * Matches the start of a step. Text from earlier steps is ignored, since it is about other code.
 */
const STEP =
  /^[ \t]*(?:[-*+] \[.\] |#{2,6} |\*\*(?:step|步骤|шаг|paso|passo|ステップ) ?\d|\d+\. )/gim;
const PATH = /(?<![\w@./()[\]$+-])[\w@./()[\]$+-]*[\w\])]\.[a-z]{1,7}\b(?![.(]\w)/g;
const HEADER = /^(?:#!.*\n)?(?:\/\/|#|--|\/\*|<!--) *(?:file: *)?(\S+\.[a-z]{1,7})\b/i;
const TEST_CODE =
  /^\s*(?:(?:describe|it|test)(?:\.\w+)?\(|(?:async )?def test_|class Test|#\[(?:\w+::)?test\]|func Test|@Test)/m;

/** Pairs each block of source code with the one file of the task that the text assigns it to. */
function placeBlocks({ task, writes }: Subject, { text }: Plan, unlisted: string[]): Placed[] {
  let from = task.heading.end;
  let previous: string | undefined;
  return task.codeBlocks.flatMap((block) => {
    const { filesList } = task;
    if (filesList && from <= filesList.start && filesList.end <= block.span.start)
      from = filesList.end;
    const above = text.slice(from, block.span.start);
    const step = [...above.matchAll(STEP)].at(-1);
    const lead = above.slice(step?.index).replace(/^.*\bdepends_on\b.*$/m, '');
    from = block.span.end;
    if (step) previous = undefined;
    const header = HEADER.exec(block.code)?.[1] ?? '';
    const candidates = (unlisted.includes(header) ? [header] : writes).filter((path) =>
      fits(block, path),
    );
    if (candidates.length === 0) return [];
    const path = fileOf(block.code, lead, candidates, previous);
    previous = path;
    return { path, lead, code: block.code.replace(/^\s*\n|\s+$/g, '') };
  });
}

/**
 * Whether a code block could belong to this file. Test code fits only a test file, except in Rust,
 * which keeps tests in the file that they test.
 */
const fits = ({ language, code }: CodeBlock, path: string) =>
  isSource(path) &&
  languageNamed(language) === languageOf(path) &&
  (isTestFile(path) || path.endsWith('.rs') || !TEST_CODE.test(code));

const theOne = (paths: string[]) => (paths.length === 1 ? paths[0] : undefined);

function fileOf(code: string, lead: string, candidates: string[], previous: string | undefined) {
  const matching = (written: string) =>
    candidates.filter((path) => endAlike(path, normalizePath(written.replace(/^[([]+/, ''))));
  const header = HEADER.exec(code)?.[1];
  if (header && isSource(header)) return theOne(matching(header));
  // A test's introduction often names the file under test, and the reverse.
  const isTest = TEST_CODE.test(code);
  const alike = candidates.filter((path) => isTestFile(path) === isTest);
  const lines = lead.split('\n').reverse();
  const named = lines.flatMap((line) => line.match(PATH) ?? []).filter(isSource);
  const found = named.map(matching).filter((paths) => paths.length > 0);
  const [nearest] = [
    ...found.filter((paths) => paths.some((path) => alike.includes(path))),
    ...found,
  ];
  if (nearest) return theOne(nearest);
  if (previous && (alike.includes(previous) || !isTest)) return previous;
  // A step that names only other files is about a file that the task does not list.
  return named.some((path) => path.includes('/')) ? undefined : theOne(alike);
}

const REWRITES =
  /\b(?:replace|rewrite|overwrite)\b[^\n`]{0,12}(?:\b(?:entire|whole|full|contents?)\b|`[^`]+\.\w+`(?: with|:))|(?:完整|整个|全部).{0,6}替换|替换.{0,4}(?:整个|全部)|重写/i;
const REPLACEMENT = /\breplace|\bwith\W*$|^\W*(?:to|after|becomes)\W*$|改为|改成|替换/i;

const sizeOf = (code: string) => code.match(/^.*\w.*$/gm)?.length ?? 0;

/** Index files, which only re-export other files. A draft is still useful without them. */
const INDEX = /^(index\.[jt]s|mod\.rs|lib\.rs|__init__\.py)$/;

/** A draft must hold this share of the lines that the task shows for its source files. */
const LEAST_SHARE = 0.85;

const isDraftable = (path: string) =>
  isSource(path) && !isGlob(path) && !isOutsideRepository(path) && !/(^|\/)\./.test(path);

/**
 * The new files that a task shows but forgot to list. A code block counts only if its first comment
 * gives a path in the folder of a listed file, so that it is not an example from elsewhere.
 */
function unlistedFiles({ task, writes }: Subject, read: (path: string) => string | null) {
  const folders = writes.map((path) => posix.dirname(path));
  return task.codeBlocks
    .flatMap(({ code }) => HEADER.exec(code)?.[1] ?? [])
    .filter((path) => folders.includes(posix.dirname(path)) && isDraftable(path))
    .filter((path) => !writes.some((own) => endAlike(own, path)) && read(path) === null);
}

/**
 * Returns the edits that a person would make by following the task, or undefined if too much of its
 * code cannot be placed. `read` returns a file's text as the earlier tasks leave it, or null if the
 * file does not exist.
 */
export function draftOf(subject: Subject, plan: Plan, read: (path: string) => string | null) {
  const unlisted = unlistedFiles(subject, read);
  const creates = [...subject.creates, ...unlisted];
  const listed = [...subject.writes.filter(isSource), ...unlisted];
  // A draft leaves out test files, unless the task writes nothing else, since other tasks seldom
  // use them.
  const wanted = listed.every(isTestFile) ? listed : listed.filter((path) => !isTestFile(path));
  const blocks = placeBlocks(subject, plan, unlisted).filter(({ path, code }) =>
    path ? wanted.includes(path) : !TEST_CODE.test(code),
  );
  const edits: DraftEdit[] = [];
  const files = new Map<string, string>();
  let missed = 0;
  for (let block; (block = blocks.shift());) {
    const { path = '' } = block;
    const before = isDraftable(path) ? (files.get(path) ?? read(path)) : null;
    const isNew = !files.has(path) && creates.includes(path);
    const applied = (isDraftable(path) ? readingsOf(path, block, blocks[0], isNew) : [])
      .map((edit) => ({ edit, after: applyEdit(edit, before) }))
      .find(({ after }) => after !== null);
    if (!applied?.after) {
      missed += sizeOf(block.code);
      continue;
    }
    if (applied.edit.old === block.code) blocks.shift();
    edits.push(applied.edit);
    files.set(path, applied.after);
  }
  const drafted = edits.reduce((sum, { text }) => sum + sizeOf(text), 0);
  const lacksFile = wanted.some(
    (path) => creates.includes(path) && !files.has(path) && !INDEX.test(baseName(path)),
  );
  const isEnough = drafted > 0 && drafted >= (drafted + missed) * LEAST_SHARE && !lacksFile;
  return isEnough ? { edits, files } : undefined;
}

/** Returns the edits that a code block could stand for, the most likely first. */
function readingsOf(
  path: string,
  { lead, code }: Placed,
  next: Placed | undefined,
  isNew: boolean,
) {
  const language = languageOf(path);
  const text = language === 'json' ? code.replace(/^\/\/.*\n/, '') : code;
  const readings: DraftEdit[] = [];
  if (!isNew && next?.path === path && REPLACEMENT.test(next.lead.trim())) {
    readings.push({ path, kind: 'replace', old: code, text: next.code });
  }
  if (isWhole(text, language)) {
    readings.push({ path, kind: isNew || REWRITES.test(lead) ? 'file' : 'declarations', text });
  }
  return readings;
}
