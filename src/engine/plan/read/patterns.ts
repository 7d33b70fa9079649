/** Scripts written without spaces, where a word needs no boundary. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}';
const IS_UNSPACED = new RegExp(`[${UNSPACED}]`, 'u');

const escape = (word: string) => word.replace(/[.*+?^${}()|[\]\\/]/g, '\\$&');

/** A pattern for any of the words, with accents composed or not, and the longest first. */
export function anyOf(words: string[]): string {
  const spellings = new Set(words.flatMap((word) => [word, word.normalize('NFD')]));
  const longestFirst = [...spellings].sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.map(escape).join('|')})`;
}

/** As `anyOf`, but never part of a longer word. */
export function wholeWord(words: string[]): string {
  const letter = '[\\w\\u00c0-\\u052f]';
  const unspaced = words.filter((word) => IS_UNSPACED.test(word));
  const spaced = words.filter((word) => !IS_UNSPACED.test(word));
  const bounded = `(?<!${letter})${anyOf(spaced)}(?!${letter})`;
  return unspaced.length > 0 ? `(?:${bounded}|${anyOf(unspaced)})` : bounded;
}

/** A line of Markdown as a person would read it out. */
export const plainText = (markdown: string) =>
  markdown
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/`([^`]*)`|\*{2,}|~~|(?<!\S)[*_](?=[^\s_.])|(?<=[^\s_./])[*_](?!\S)/g, '$1')
    .replace(/\s+/g, ' ')
    .trim();
