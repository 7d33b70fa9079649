import { stripVTControlCharacters } from 'node:util';
import { lastObjectWith, type Fields } from '../base/json';

const LONGEST_LINE = 400;
/** More than anyone would read, and it bounds the work that an answer can cause. */
const MOST_ITEMS = 200;

/** An agent's text as one plain line. Empty for anything but text or a number, which may be an id. */
export function lineOf(value: unknown): string {
  if (typeof value !== 'string' && typeof value !== 'number') return '';
  const line = stripVTControlCharacters(String(value))
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
    .trim();
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
}

/** The items of a list, with a note in `rejected` if it is cut short. One value counts as a list. */
export function itemsOf(value: unknown, rejected: string[]): unknown[] {
  const items = [value ?? []].flat();
  if (items.length > MOST_ITEMS) rejected.push(`A list was cut after ${MOST_ITEMS} items.`);
  return items.slice(0, MOST_ITEMS);
}

/** The last JSON object in an agent's answer that has `key`. */
export function objectIn(answer: string, key: string, agent: string): Fields {
  const fields = lastObjectWith(answer, key);
  if (fields) return fields;
  throw invalidAnswer(agent, `it holds no JSON object with "${key}"`, answer);
}

export function invalidAnswer(agent: string, why: string, answer: string): Error {
  const said = lineOf(answer.slice(-LONGEST_LINE));
  const detail = said ? `${why}. It ended: ${said}` : 'it is empty.';
  return new Error(`The answer from ${agent} cannot be used: ${detail}`);
}
