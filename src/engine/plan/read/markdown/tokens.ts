import type { Span } from '../../../base/text';
import { spanAt } from './lines';

export interface Token extends Span {
  /** `aside` is text in parentheses; `dash` starts a comment; `stop` ends a clause. */
  kind: 'code' | 'word' | 'aside' | 'comma' | 'arrow' | 'dash' | 'stop';
  text: string;
  isAddress?: boolean;
}

const TOKEN = new RegExp(
  [
    '`+(?<code>[^`]+)`+',
    // If a link's address ends with its text, use the address, unless it is relative to the plan.
    '\\[`?(?<name>[^\\[\\]`]+)`?\\]\\((?:file://(?:/(?=\\w:))?)?(?<link>(?!\\.|\\w+://)[^()\\s]*/\\k<name>)(?:#[^()\\s]*)?\\)',
    '\\[`?(?<label>[^\\[\\]`]+)`?\\]\\([^()\\s]*\\)',
    '(?<aside>[(（])',
    '(?<arrow>[-=]{1,2}>|[→⇒➜])',
    '(?<dash>[—–]|(?:--?|#|//)(?=\\s|$))',
    '(?<stop>[;；·。|]|\\.(?=\\s|$))',
    '(?<comma>[,，、]|[+&/](?=\\s|`))',
    // Parentheses after a slash, and commas in braces, are part of a path.
    '(?<word>(?:\\{[^{}\\s]{0,2000}\\}|/\\([\\w.-]+\\)|\\.(?!\\s|$)|[^\\s`(（)）,，、;；·。|→—：.])+)',
  ].join('|'),
  'g',
);

/** Splits the text of a Files entry, which starts at `offset`. */
export function tokenize(text: string, offset: number): Token[] {
  const tokens: Token[] = [];
  // Both sides of a rename may share one pair of backticks.
  const spread = text.replace(/(`[^`\s]+) (->|→) (?=[^`\s]+`)/g, '$1`$2`');
  TOKEN.lastIndex = 0;
  for (let match; (match = TOKEN.exec(spread));) {
    const groups = match.groups ?? {};
    const name = KINDS.find((kind) => groups[kind] !== undefined);
    let content = groups[name ?? 'link'] ?? groups.label ?? '';
    let start = match.index + match[0].indexOf(content);
    if (name === 'aside') {
      TOKEN.lastIndex = asideEnd(text, start);
      content = text.slice(start, TOKEN.lastIndex);
    } else {
      start += content.length - content.trimStart().length;
      content = content.trim();
    }
    const span = spanAt(offset + start, content);
    tokens.push({ kind: name ?? 'word', text: content, ...span, isAddress: !!groups.link });
  }
  return tokens;
}

const KINDS = ['word', 'code', 'aside', 'comma', 'arrow', 'dash', 'stop'] as const;

/** Where the parenthesis at `start` closes, or else the end of the text. */
export function asideEnd(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if ('(（'.includes(text.charAt(at))) depth++;
    else if (')）'.includes(text.charAt(at)) && --depth === 0) return at + 1;
  }
  return text.length;
}
