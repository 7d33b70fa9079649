import { lineEnding } from '../../base/text';
import { isBalanced, languageOf, statementsOf, type Statement } from './source';

/** One step of a draft: a code block of the plan, and what to do with it. */
export interface DraftEdit {
  /** Repository-relative, with forward slashes. */
  path: string;
  /**
   * - `file`: `text` is the whole file.
   * - `declarations`: each top-level declaration in `text` replaces the one of the same name, or is
   *   added.
   * - `replace`: `text` replaces the lines `old`, which the file must hold exactly once.
   */
  kind: 'file' | 'declarations' | 'replace';
  text: string;
  old?: string;
}

/**
 * Returns the new text of each file that the edits change, or null if one of them no longer applies.
 * `read` returns null for a file that does not exist.
 */
export function applyDraft(
  edits: DraftEdit[],
  read: (path: string) => string | null,
): Map<string, string> | null {
  const files = new Map<string, string>();
  for (const edit of edits) {
    const text = applyEdit(edit, files.get(edit.path) ?? read(edit.path));
    if (text === null) return null;
    files.set(edit.path, text);
  }
  return files;
}

/**
 * Applies one edit, or returns null if it does not fit. The file keeps its line endings and, unless
 * it is replaced whole, its byte order mark.
 */
export function applyEdit({ path, kind, text, old = '' }: DraftEdit, before: string | null) {
  if (kind === 'file') return `${text}\n`.replaceAll('\n', lineEnding(before ?? ''));
  if (before === null) return null;
  const [language, mark] = [languageOf(path), before.startsWith('\uFEFF') ? '\uFEFF' : ''];
  const source = before.slice(mark.length).replaceAll('\r\n', '\n');
  const after =
    kind === 'replace' ? withReplaced(source, old, text) : withDeclarations(source, text, language);
  if (after === null || !isBalanced(after, language)) return null;
  return mark + after.replaceAll('\n', lineEnding(before));
}

const indentOf = (line = '') => /^[ \t]*/.exec(line)?.[0] ?? '';

/** Plans often quote lines at another depth, so indentation is ignored and then restored. */
function withReplaced(source: string, old: string, text: string): string | null {
  const [lines, sought] = [source.split('\n'), old.split('\n')];
  const places = lines.flatMap((_, start) =>
    sought.every((line, at) => lines[start + at]?.trim() === line.trim()) ? start : [],
  );
  const [place] = places;
  if (place === undefined || places.length > 1) return null;
  const missing = indentOf(lines[place]).slice(indentOf(old).length);
  const replacement = text.split('\n').map((line) => line && missing + line);
  return lines.toSpliced(place, sought.length, ...replacement).join('\n');
}

const IMPORT = /^(?:import\b(?!\s*[(.])|from [\w.]+ import\b|use \w)/;
const DECLARATION =
  /^(?:(?:export|default|pub(?:\(\w+\))?|async|abstract|const(?= fn| enum)) )*(?:(type|interface)|function\*?|class|enum|struct|trait|const|let|var|static|def|fn|mod|func(?: \(\w+ (\*?\w+)\))?) (\w+)|^([A-Z_][A-Z\d_]*)(?:: .*)? = /;

/**
 * Returns the name that a statement declares. Undefined if it is not a declaration, in which case
 * its place in the file cannot be known.
 */
function nameOf({ text, code }: Statement): string | undefined {
  // A method that is shown without its class is not a top-level function.
  if (/^[^(]*\(\s*(?:&?(?:mut )?self|cls)\b/.test(code) && !/^(impl|class|(pub )?trait)/.test(code))
    return undefined;
  if (/^(?:impl\b|pub use |export (?:type )?[{*])/.test(code)) return text.replace(/\s+/g, '');
  return DECLARATION.exec(code)?.slice(1).join(' ').replace('interface ', 'type ');
}

const sizeOf = ({ code }: Statement) => code.match(/^.*\S/gm)?.length ?? 0;

/**
 * A declaration shorter than this fraction of the one it would replace is taken to be an excerpt.
 */
const LEAST_SHARE = 0.7;

function withDeclarations(source: string, text: string, language: string): string | null {
  const [file, added] = [source, text].map((each) => statementsOf(each, language));
  if (!file || !added || !/^(js|py|rs|go)$/.test(language)) return null;
  // A new declaration goes above the next one that is replaced, since that may use it.
  let waiting: Statement[] = [];
  for (const statement of added) {
    if (IMPORT.test(statement.code)) {
      if (!addImport(file, statement, language)) return null;
      continue;
    }
    const name = nameOf(statement);
    if (name === undefined) return null;
    const [old, overload] = file.filter((each) => nameOf(each) === name);
    waiting.push({ ...statement, text: `${statement.text.trimEnd()}\n` });
    if (!old) continue;
    if (overload || sizeOf(statement) < sizeOf(old) * LEAST_SHARE) return null;
    file.splice(file.indexOf(old), 1, ...waiting);
    waiting = [];
  }
  return [...file, ...waiting].map((statement) => statement.text).join('\n');
}

const importedBy = ({ code }: Statement): string[] =>
  code.match(/\w+(?=\s*(?:[,;})]|from\b|$))/g) ?? [];

/** Adds the names that the file does not import yet. Returns false if that cannot be done safely. */
function addImport(file: Statement[], statement: Statement, language: string): boolean {
  const names = importedBy(statement);
  const imports = file.filter(({ code }) => IMPORT.test(code));
  // An import that only gains names is rewritten in its place.
  const outgrown = imports.find((old) => {
    const own = importedBy(old);
    return own.length > 0 && own.length < names.length && own.every((name) => names.includes(name));
  });
  const known = new Set(imports.filter((old) => old !== outgrown).flatMap(importedBy));
  if (names.length > 0 && names.every((name) => known.has(name))) return true;
  const isNew = (item: string) => !known.has(/\w+(?=\s*$)/.exec(item)?.[0] ?? '');
  const [text = '', code = ''] = [statement.text, statement.code].map((each) =>
    each.trim().replace(/(?<=\{)[^{}]*(?=\})/, (list) => list.split(',').filter(isNew).join(',')),
  );
  const repeats = language !== 'py' && importedBy({ text, code }).some((name) => known.has(name));
  // If the file has no import, its top may hold a directive or a docstring that must stay first.
  const last = imports.at(-1);
  if (repeats || language === 'go' || (!last && !nameOf(file[0] ?? statement))) return false;
  if (outgrown)
    file[file.indexOf(outgrown)] = {
      text: outgrown.text.replace(/^(import|from|use)\b[^]*\S/m, () => text),
      code,
    };
  else file.splice(last ? file.indexOf(last) + 1 : 0, 0, { text, code });
  return true;
}
