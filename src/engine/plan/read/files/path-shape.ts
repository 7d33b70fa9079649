import braces from 'braces';
import type { Span } from '../../../base/text';
import { MAX_EXPANSION, TooLarge } from '../limits';
import { BARE_FILE_NAMES, FILE_EXTENSIONS, PRODUCT_NAMES } from '../vocabulary';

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
  if (expansionSize(path) > MAX_EXPANSION) {
    throw new TooLarge(
      span,
      'These braces stand for more than 1,000 paths. Name their folder or use a glob.',
    );
  }
  return braces(path.replace(/, +/g, ','), {
    expand: true,
    keepEscaping: true,
    keepQuotes: true,
    rangeLimit: Infinity,
  });
}

/** Counts without expanding, and may count too many. */
function expansionSize(path: string): number {
  let size = 1;
  for (const [, from, to] of path.matchAll(/\{([^{},.]+)\.\.([^{},.]+)/g)) {
    const distance = Math.abs(Number(to) - Number(from));
    size *=
      1 +
      (Number.isNaN(distance)
        ? Math.abs((to ?? '').charCodeAt(0) - (from ?? '').charCodeAt(0))
        : distance);
  }
  for (const group of path.split('{').slice(1)) size *= group.split(',').length;
  return size;
}
