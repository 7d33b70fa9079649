import type { Token } from '../markdown/tokens';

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

/** Whether running text goes on right after a file's extension. */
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
