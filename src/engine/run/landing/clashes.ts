// Detects changes that are valid alone but clash with other work, although git sees no conflict.

import { groupBy, unique } from '../../base/collections';
import { listOf } from '../../base/words';
import { ABSENT, changesBetween } from '../../git/changes';
import type { Git } from '../../git/git';

/** An entry of a folder whose entries are numbered in sequence: migrations and decision records. */
const IN_SEQUENCE =
  /^((?:.*\/)?(?:[\w-]*migrat(?:e|ions?)|drizzle|changelogs?|alembic\/versions|adrs?|decisions)\/(?:\D[^/]*\/)?)([a-z]?\d[^/]*)/i;

/** `0008_tags.sql` and `8-tags/` have the number 8, and Flyway's `V1_2__tags.sql` has `v1.2`. */
function numberOf(name: string): string | null {
  // Laravel and Diesel sort by the whole name, which begins with a date.
  if (/^\d{4}[_-]\d\d[_-]\d\d/.test(name)) return null;
  const [, prefix = '', digits] = /^([a-z]?)(\d+(?:[._]\d+)*)[_-]/i.exec(name) ?? [];
  return digits ? prefix.toLowerCase() + digits.split(/[._]/).map(BigInt).join('.') : null;
}

/** `0008_tags.up.sql` and `0008_tags_down.sql` are parts of one migration. */
const stemOf = (name: string) =>
  name.replace(/\.\D.*$/, '').replace(/[_-](up|down|rollback|undo|test|spec)$/i, '');

/** For each number that several entries of a folder share, those entries. */
async function repeatedNumbers(git: Git, commit: string, folder: string) {
  const paths = await git.list(['ls-tree', '-z', '--name-only', commit, `:(literal)${folder}`]);
  const names = paths.map((path) => path.slice(folder.length));
  return [...groupBy(names, numberOf)].flatMap(([number, same]) =>
    number !== null && unique(same.map(stemOf)).length > 1 ? [same] : [],
  );
}

/** Says how the commits from `onto` to `tip` clash with what `onto` holds. Null if they do not. */
export async function findClash(git: Git, onto: string, tip: string): Promise<string | null> {
  const added = (await changesBetween(git, onto, tip)).flatMap(({ path, before }) => {
    const [, folder, name] = (before.mode === ABSENT && IN_SEQUENCE.exec(path)) || [];
    return folder && name ? { folder, name } : [];
  });
  const clashes: string[] = [];
  for (const [folder, entries] of groupBy(added, (entry) => entry.folder)) {
    const isAdded = (name: string) => entries.some((entry) => entry.name === name);
    const repeated = (await repeatedNumbers(git, tip, folder)).filter(
      (names) => names.some(isAdded) && !names.every(isAdded),
    );
    // A folder that already repeats numbers does not need them to be unique.
    if (repeated.length === 0 || (await repeatedNumbers(git, onto, folder)).length > 0) continue;
    for (const names of repeated) {
      const [own, others] = [names.filter(isAdded), names.filter((name) => !isAdded(name))];
      clashes.push(`In ${folder}, ${listOf(own)} has the same number as ${listOf(others)}.`);
    }
  }
  return clashes.length > 0
    ? `${clashes.join('\n')}\nGive the new one the next free number, and update whatever refers to it.`
    : null;
}
