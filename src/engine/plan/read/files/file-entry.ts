import type { FileAction, FileEntry } from '../../plan';
import type { Spend } from '../limits';
import { BULLET, saysNoFiles } from '../markdown/fields';
import { spanAt, type Line } from '../markdown/lines';
import { tokenize, type Token } from '../markdown/tokens';
import { CITING_WORDS, JOINING_WORDS, NEGATIONS, VERBS, wholeWord } from '../vocabulary';
import {
  couldBePath,
  expandBraces,
  isSurelyPath,
  looksLikePath,
  runsOn,
  splitUnspaced,
  withoutLineSuffix,
} from './path-shape';

const ACTIONS = new Map(
  Object.entries(VERBS).flatMap(([action, verbs]) =>
    verbs.map((verb) => [verb, action as FileAction]),
  ),
);
export const VERB = wholeWord([...ACTIONS.keys()]);
const EVERY_VERB = new RegExp(VERB, 'g');
const NEGATED = new RegExp(`^(?:do |does |must )?${wholeWord(NEGATIONS)}`);
const DENIED_VERB = new RegExp(`${wholeWord(NEGATIONS)} ?${VERB}`, 'g');
const CONDITIONAL = /\b(?:if|unless|optional(?:ly)?|possibly|maybe)\b/;

/** The action that words such as "Create or modify" describe, or undefined if none is a verb. */
export function actionOf(words: string): FileAction | undefined {
  const text = words.normalize().toLowerCase().trim();
  const actions = new Set(
    (text.replace(DENIED_VERB, '').match(EVERY_VERB) ?? []).map((verb) => ACTIONS.get(verb)),
  );
  if (NEGATED.test(text)) return 'read';
  if (actions.size === 0) return undefined;
  const [first] = actions;
  // In "Create test" and "Read tests", the second word is a noun.
  if (actions.size > 1) actions.delete('test');
  if (first === 'test' && actions.has('read')) return 'test';
  const [action] = actions;
  if (actions.size > 1 || (action === 'create' && CONDITIONAL.test(text))) return 'write';
  return action;
}

/** "Create the parser" is work to do. "Keep them immutable" and "Architecture" are not. */
export const isInstruction = (text: string) =>
  /^(?:build|define|set up|configure|install|extract|wire|migrate)\b/i.test(text) ||
  !['read', 'test', undefined].includes(actionOf(text.split(' ')[0] ?? ''));

/** Whether a label is just one verb, of one of `kinds` if any are given. */
export function isVerb(label: string, ...kinds: FileAction[]): boolean {
  const action = ACTIONS.get(label);
  return action !== undefined && (kinds.length === 0 || kinds.includes(action));
}

const ONLY_A_VERB = /^[(（][^\s,，]{1,12}(?: (?:file|only))?[)）,，]/;

/** Makes file entries from a token, removing bold marks and line numbers and expanding braces. */
function entriesOf(token: Token, action: FileAction, spend: Spend): FileEntry[] {
  const path = pathIn(token);
  const span = spanAt(token.start + token.text.indexOf(path), path);
  const paths = expandBraces(path, span);
  spend(paths.length, span);
  return paths.map((expanded) => ({ path: expanded, action, span }));
}

const pathIn = ({ kind, text }: Token) =>
  withoutLineSuffix(
    kind === 'word'
      ? text
          .replace(/^(\*\*|["'“])([^*]+?)(?:\1|”):?$/, '$2')
          .replace(/(?<=\.\w{1,8}?)(?<!_)_$|^\*\*(?=\w)|(?<=\w)\*\*$/g, '')
      : text,
  );

/**
 * Reads one entry, such as "Create `a.ts`, `b.ts` (new) - mirrors `c.ts`". The list of paths
 * continues while commas, arrows or conjunctions link them. Any other word after a path starts a
 * comment.
 */
export function readFileEntry(
  text: string,
  offset: number,
  given: FileAction | undefined,
  spend: Spend,
): FileEntry[] {
  if (saysNoFiles(text)) return [];
  // In scripts without spaces, a token is split only if words are attached to either side of the
  // path.
  const tokens = tokenize(text, offset).flatMap((token) =>
    runsOn(token) || isVerb(/^\p{Lo}+(?=\w.*[./])/u.exec(token.text)?.[0] ?? '')
      ? splitUnspaced(token)
      : token,
  );
  const entries: FileEntry[] = [];
  let action = given;
  let words: string[] = [];
  let state: 'before' | 'after' | 'comment' = 'before';
  for (const [index, token] of tokens.entries()) {
    const next = tokens[index + 1];
    if (token.kind === 'stop') {
      const startsEntry = next && actionOf(next.text) && tokens[index + 2]?.kind === 'code';
      if (next?.kind !== 'code') state = startsEntry ? 'before' : 'comment';
      else if (state === 'after') state = 'before';
      words = [];
    } else if (state === 'comment' || token.kind === 'aside') {
      continue;
    } else if (token.kind === 'dash') {
      if (entries.length > 0) state = 'comment';
    } else if (token.kind === 'comma' || token.kind === 'arrow' || joins(token, next)) {
      state = 'before';
    } else if (
      isPath(token, next, entries.length === 0 && words.length === 0) ||
      isLike(token, entries.at(-1))
    ) {
      if (entries.length > 0 || !given) action = actionOf(words.join(' ')) ?? action;
      const own = action === undefined || action === 'write' ? remarkedAction(next) : undefined;
      entries.push(...entriesOf(token, own ?? action ?? 'write', spend));
      [state, words] = ['after', []];
    } else if (state === 'after') {
      state = 'comment';
    } else if (token.kind === 'word') {
      words.push(token.text);
    }
  }
  return entries;
}

const joins = ({ kind, text }: Token, next: Token | undefined) =>
  kind === 'word' &&
  (JOINING_WORDS.includes(text.toLowerCase()) ||
    (text === 'to' && next !== undefined && isSurelyPath(pathIn(next))));

/** Code right after the verb is a path whatever it is called; elsewhere it must look like one. */
function isPath(token: Token, next: Token | undefined, first: boolean): boolean {
  const path = pathIn(token);
  if (token.kind === 'word') {
    // "Input/output helpers" is a phrase.
    const isPhrase = next?.kind === 'word' && /^[A-Z][a-z]+\/[a-z]+$/.test(path);
    return isSurelyPath(path) || (first && !isPhrase && /^[\w.-]+(?:\/[\w.-]+)+$/.test(path));
  }
  return first ? couldBePath(path) : looksLikePath(path) || /^[A-Z]{4,}$/.test(path);
}

/** An extension that is not a common one still marks a path, if the path before it had it too. */
function isLike(token: Token, previous: FileEntry | undefined): boolean {
  const extension = /\.\w+$/.exec(previous?.path ?? '')?.[0];
  return extension !== undefined && pathIn(token).endsWith(extension) && couldBePath(pathIn(token));
}

/**
 * The action in a remark such as "(new)" or "(read-only)". A longer remark means a read only if all
 * of its verbs do.
 */
function remarkedAction(aside: Token | undefined): FileAction | undefined {
  const opening = aside?.kind === 'aside' ? ONLY_A_VERB.exec(aside.text)?.[0] : undefined;
  const action = opening ? actionOf(opening) : undefined;
  return action === 'read' ? actionOf(aside?.text ?? '') : action;
}

/** The documents that a `tasks.md` is drawn from, which its tasks cite. */
const SOURCE_DOCUMENT =
  /^(?:\.\.?\/)?(?:spec|plan|research|data-model|design|requirements|tasks)\.md$/;

/**
 * Unlike `README.md` or `package.json`, a source file's name seldom exists both at the root and in
 * a folder.
 */
const SOURCE_FILE = /\.(?!md$|json$|toml$|ya?ml$|txt$|xml$)\w+$/;

/**
 * The paths in a task's running text. "Create the model in `a.py`" does not say whether the file
 * exists, so a path is only ever a plain write or a read.
 */
export function namedPaths(lines: Line[], spend: Spend): FileEntry[] {
  const entries = new Map<string, FileEntry>();
  let onlyReads = false;
  for (const [index, line] of lines.entries()) {
    const tokens = tokenize(line.text, line.start).flatMap(splitUnspaced);
    const words = tokens.filter((token) => token.kind === 'word' && !namesPath(token));
    // A wrapped line continues the sentence above it.
    if (index === 0 || BULLET.test(line.text)) onlyReads = startsWithReading(words);
    let folder: Token | undefined;
    for (const [token, before, aside] of flatten(tokens)) {
      if (!namesPath(token)) continue;
      const path = pathIn(token);
      const word = before?.text.toLowerCase() ?? '';
      const isLoaded =
        /^(?:from|.*从)$/.test(word) && /\b(?:load|read)s?\b|加载|读取/i.test(line.text);
      const cited = isLoaded || CITING.test(word) || SOURCE_DOCUMENT.test(path);
      const action = onlyReads || cited || (aside && !path.includes('/')) ? 'read' : 'write';
      // In "Create `src/a/` with an `index.ts`", the file is in that folder.
      const between = folder
        ? line.text.slice(folder.end - line.start, token.start - line.start)
        : '';
      const home =
        folder && !path.includes('/') && /^\W*(?:\w+ )?(?:with|containing)\b/.test(between)
          ? pathIn(folder)
          : '';
      if (path.includes('/')) folder = path.endsWith('/') ? token : undefined;
      for (const found of entriesOf(token, action, spend)) {
        const entry = { ...found, path: home + found.path };
        if (entries.get(entry.path)?.action !== 'write') entries.set(entry.path, entry);
      }
    }
  }
  // "Create a.py in src/a.py" names one file.
  for (const { path, action } of [...entries.values()]) {
    const name = /\/([^/]+)$/.exec(path)?.[1];
    if (name && action === 'write' && SOURCE_FILE.test(name)) entries.delete(name);
  }
  return [...entries.values()];
}

const CITING = new RegExp(`${wholeWord(CITING_WORDS)}$`);

const namesPath = (token: Token) =>
  (token.isAddress || /^(?![/~$]).*(?:[./]|file$|^[A-Z]{6})/.test(token.text)) &&
  isSurelyPath(pathIn(token));

/** "Review a.ts" reads; "Review a.ts and fix it" writes. */
function startsWithReading(words: Token[]): boolean {
  const spoken = words.map(({ text }) => text).filter((text) => /^\**\p{L}\D*$/u.test(text));
  const verbs = spoken.filter(
    (_, index) => index === 0 || /^(?:and|then|to)$/.test(spoken[index - 1] ?? ''),
  );
  return (
    !/^use/i.test(verbs[0] ?? '') &&
    actionOf(verbs[0] ?? '') === 'read' &&
    actionOf(verbs.join(' ')) === 'read'
  );
}

/** Each word or piece of code, with the token before it and whether it is in parentheses. */
function flatten(tokens: Token[], aside = false): [Token, Token | undefined, boolean][] {
  return tokens.flatMap((token, index) => {
    if (token.kind === 'word' || token.kind === 'code') return [[token, tokens[index - 1], aside]];
    return token.kind === 'aside' && !aside
      ? flatten(tokenize(token.text.slice(1), token.start + 1).flatMap(splitUnspaced), true)
      : [];
  });
}
