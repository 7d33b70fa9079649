import { quote, type Signal, type Subject } from '../evidence';
import { compoundsIn, namesIn } from '../identifiers';
import { baseName, endAlike, pathsInCode, pathsInProse, stemOf } from '../mentioned-paths';
import { importsIn } from '../modules';
import { cached, captures, type Scan } from '../scan';

/** "Remove the old `loadAll`", at the start of a heading, a step or a sentence. */
const REMOVAL = /(?:^|[.:*\]-] ?)(?:Remove|Delete|Drop|Retire)\b[^`\n.]{0,40}`([\w./-]+)/gm;
const DROPPED = /\b(?:DROP (?:COLUMN|TABLE) (?:IF EXISTS )?"?|git rm (?:-\w+ )?)([\w./-]+)/g;
/** Looking further back from every removal would make a long plan quadratic. */
const LONGEST_REACH = 50;

const removedIn = cached(({ name, prose, code }) => {
  const titled = /^(remove|delete|drop|retire)\b/i.test(name)
    ? compoundsIn(name).filter((word) => /[a-z]/.test(word))
    : [];
  // A migration that creates a table also says how to drop it again.
  const dropped = /\b(CREATE TABLE|ADD COLUMN)\b/.test(code) ? [] : captures(code, DROPPED);
  const all = [...titled, ...captures(prose, REMOVAL), ...dropped];
  return {
    names: all.filter((item) => compoundsIn(item)[0] === item || /^[A-Z]\w+$/.test(item)),
    paths: all.filter((item) => /\/.*\.\w+$/.test(item)),
  };
});

const importedIn = cached((scan) => new Set(importsIn(scan).map(({ module }) => baseName(module))));

const usesFile = (scan: Scan, path: string) =>
  importedIn(scan).has(stemOf(path)) ||
  [...pathsInProse(scan), ...pathsInCode(scan)].some((named) => endAlike(named, path));

/** A task that removes a name or a file waits for the earlier tasks that work on its uses. */
export const removals: Signal = function* (subjects, _, checkout) {
  const usesName = ({ scan, writes }: Subject, name: string) =>
    namesIn(scan).has(name) || writes.some((path) => checkout.holds(path, name));
  const scansOf = ({ scan, writes }: Subject) => [
    scan,
    ...writes.flatMap((path) => checkout.source(path) ?? []),
  ];
  for (const subject of subjects) {
    const { names, paths } = removedIn(subject.scan);
    const listed = subject.task.files.filter(({ action }) => action === 'delete');
    const files = [...listed.map(({ path }) => path), ...paths];
    if (names.length + files.length === 0) continue;
    for (const need of subjects.slice(Math.max(0, subject.index - LONGEST_REACH), subject.index)) {
      const removed =
        names.find((name) => usesName(need, name)) ??
        files.find((path) => scansOf(need).some((scan) => usesFile(scan, path)));
      if (removed) yield { subject, need, reason: `removes ${quote(baseName(removed))}` };
    }
  }
};
