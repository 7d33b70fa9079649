import braces from 'braces';
import type { Span } from '../../../base/text';
import { MAX_EXPANSION, TooLarge } from '../limits';
import { BARE_FILE_NAMES, FILE_EXTENSIONS, PRODUCT_NAMES } from '../vocabulary';
import type { Token } from '../markdown/tokens';

const EXTENSIONS = new Set(FILE_EXTENSIONS);
const LINE_SUFFIX = /(?::(?:[~L ]{0,2}\d|:?[A-Za-z_][\w.]*(?:\(\))?$|:)|#L\d).*$/;

/** Drops `:10-20`, `#L4` and `::symbol`. */
export const withoutLineSuffix = (written: string) =>
  written.replace(LINE_SUFFIX, '').replace(/:$/, '');

/** Rules out URLs, commands, flags and code. */
export const couldBePath = (text: string) =>
  /[\p{L}\p{N}*]/u.test(text) &&
  !/:\/\/|[=;"|?]|\(\)|#\d|^-|^\/[\w:-]+$|^@[^/]*$/.test(text) &&
  (!/\s/.test(text.replace(/, /g, ',')) ||
    (/^[^\s/]+( [A-Z][^\s/]*)*\/[^\s]/.test(text) && !/ [-./]|\.\w+ /.test(text)));

/** Has a folder, an extension or a well-known name. */
export const looksLikePath = (text: string) =>
  couldBePath(text) && (/[/\\]|^\.\w/.test(text) || isFileName(text));

function isFileName(name: string): boolean {
  if (BARE_FILE_NAMES.includes(name.replace(/\..*/, ''))) return true;
  const extension = /.\.\{?([a-z\d]+)[a-z,]*\}?$/.exec(name)?.[1];
  return (
    extension !== undefined &&
    EXTENSIONS.has(extension) &&
    !PRODUCT_NAMES.includes(name.toLowerCase())
  );
}

/** For running text, where "and/or", "/api/users" and "user.name" are not paths. */
export function isSurelyPath(text: string): boolean {
  if (!couldBePath(text)) return false;
  const name = text.slice(text.lastIndexOf('/') + 1);
  if (isFileName(name) || /^\.(?:env|[a-z]+(?:ignore|rc|config|attributes))\b/.test(name))
    return true;
  return /^[\w.][^\s]*\/(?:\*{1,2}|[^/]*\.[a-z][a-z\d]{0,9})?$/.test(text);
}

export function expandBraces(path: string, span: Span): string[] {
  if (!/\{[^{}]*(?:,|\.\.)/.test(path)) return [path];
  const message = 'These braces stand for more than 1,000 paths. Name their folder or use a glob.';
  if (expansionSize(path) > MAX_EXPANSION) throw new TooLarge(span, message);
  return braces(path.replace(/, +/g, ','), {
    expand: true,
    keepEscaping: true,
    keepQuotes: true,
    rangeLimit: Infinity,
  });
}

/** Returns an upper bound on the number of paths, without expanding the braces. */
function expansionSize(path: string): number {
  let size = 1;
  for (const [, from = '', to = ''] of path.matchAll(/\{([^{},.]+)\.\.([^{},.]+)/g)) {
    const numbers = Number(to) - Number(from);
    size *= 1 + Math.abs(Number.isNaN(numbers) ? to.charCodeAt(0) - from.charCodeAt(0) : numbers);
  }
  for (const group of path.split('{').slice(1)) size *= group.split(',').length;
  return size;
}

// Chinese and Japanese put no space around a path, and a path may have such letters in it too.

const CJK = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}ー';
const HAS_CJK = new RegExp(`[${CJK}]`, 'u');
const ASCII = '[\\w.@*{},\\[\\]-]';
/** A whole folder or file name in those scripts, perhaps with a number or a date in front. */
const NAME = `[\\d_-]{0,20}[${CJK}][${CJK}\\d_-]{0,60}`;
const PATH = new RegExp(
  `(?:^${NAME}|(?<!${ASCII})${ASCII}{1,200})(?:/(?:${ASCII}{1,200}|${NAME})){0,20}?\\.[a-z]\\w{0,9}(?![!-~])|[!-~]+`,
  'gu',
);
const ENDS_INSIDE = new RegExp(`\\.[a-z]\\w{0,9}[${CJK}]`, 'u');

/** Whether Chinese, Japanese or Korean text continues directly after a file's extension. */
export const runsOn = ({ text }: Token) => ENDS_INSIDE.test(text);

/** Splits "cmd/a.goにテストを書く" into the path and the words. */
export function splitUnspaced(token: Token): Token[] {
  const { kind, text, start } = token;
  if (kind !== 'word' || !HAS_CJK.test(text)) return [token];
  if (/^[\w.@-]+\/[^.]*(?:\.[\w-]+)+$/.test(text) && !/\/[\p{sc=Hiragana}和与及或]/u.test(text))
    return [token];
  const cuts = [...text.matchAll(PATH)].flatMap(({ 0: path, index }) => [
    index,
    index + path.length,
  ]);
  return [0, ...cuts].flatMap((from, index) => {
    const to = cuts[index] ?? text.length;
    return from < to
      ? { kind, text: text.slice(from, to), start: start + from, end: start + to }
      : [];
  });
}
