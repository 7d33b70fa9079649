import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { count } from '../../base/words';
import { hashOf } from '../core/names';
import type { ConflictFile } from '../view/conflict';

type Versions = Pick<ConflictFile, 'base' | 'landed' | 'task' | 'output' | 'binary'>;

/** The base's lines from `start` up to `end`, counted from 0. An insertion covers none. */
interface Region {
  start: number;
  end: number;
}

const touch = (a: Region, b: Region) => a.start <= b.end && b.start <= a.end;

async function regionsChanged(base: string | null, version: string | null): Promise<Region[]> {
  const flags = ['--no-index', '--no-ext-diff', '--no-textconv', '--no-color', '--text'];
  const hunks = ['--unified=0', '--inter-hunk-context=0', '--ignore-cr-at-eol'];
  // Git knows /dev/null on Windows too.
  const files = [base ?? '/dev/null', version ?? '/dev/null'];
  const result = await execa('git', ['diff', ...flags, ...hunks, '--', ...files], {
    reject: false,
  });
  // Git exits with 1 both when the files differ and when it cannot read one.
  if (result.failed && !result.stdout) throw new Error(result.stderr || result.message);
  return [...result.stdout.matchAll(/^@@ -(\d+)(?:,(\d+))? /gm)].map(([, line, length = '1']) => {
    const start = Number(line) - (length === '0' ? 0 : 1);
    return { start, end: start + Number(length) };
  });
}

/**
 * Counts the places that a side changed and where the output still has the base's text. That is
 * what the merge editor leaves of a conflict that nobody settled: no marker, and neither edit.
 */
export async function countDroppedEdits({ base, landed, task, output }: Versions) {
  const [kept, ...sides] = await Promise.all([
    regionsChanged(base, output),
    regionsChanged(base, landed),
    regionsChanged(base, task),
  ]);
  const places: Region[] = [];
  for (const region of sides.flat().sort((a, b) => a.start - b.start)) {
    const last = places.at(-1);
    if (last && touch(last, region)) last.end = Math.max(last.end, region.end);
    else places.push(region);
  }
  return places.filter((place) => !kept.some((region) => touch(place, region))).length;
}

const textOf = (file: string) => readFileSync(file, 'latin1').replaceAll('\r\n', '\n');

/**
 * The file that records the user's consent to drop edits. Its name includes a hash of the output,
 * so the consent applies only to that exact text.
 */
const consentFile = ({ task, output }: Versions) =>
  `${task}.${hashOf(textOf(output)).slice(0, 16)}.dropped`;

export const consentToDrop = (file: Versions) => writeFileSync(consentFile(file), '');

/**
 * Counts the edits that were dropped by accident. Taking one side whole, deleting the file or
 * giving consent counts as deliberate.
 */
export async function unchosenDrops(file: Versions): Promise<number> {
  const { landed, task, output, binary } = file;
  if (binary || !landed || !task || !statSync(output, { throwIfNoEntry: false })?.isFile())
    return 0;
  const isChosen =
    [landed, task].map(textOf).includes(textOf(output)) || existsSync(consentFile(file));
  return isChosen ? 0 : countDroppedEdits(file);
}

export const describeDrops = (path: string, places: number) =>
  `${path} still has the text from before either task in ${count(places, 'place')}, so it has neither side's edits there`;
