import { execa } from 'execa';
import type { ConflictFile } from '../../engine/run/view/conflict';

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
  return [...result.stdout.matchAll(/^@@ -(\d+)(?:,(\d+))? /gm)].map(([, line, count = '1']) => {
    const start = Number(line) - (count === '0' ? 0 : 1);
    return { start, end: start + Number(count) };
  });
}

/**
 * Counts the places that a side changed and where the output still has the base's text. That is
 * what the merge editor leaves of a conflict that nobody settled: no marker, and neither edit.
 */
export async function countDroppedEdits({ base, landed, task, output }: ConflictFile) {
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
