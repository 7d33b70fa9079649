import { quote, type Signal } from '../evidence';
import {
  baseName,
  endAlike,
  isTestFile,
  pathsInCode,
  pathsInProse,
  stemOf,
} from '../mentioned-paths';
import { cached, type Scan } from '../scan';
import { showsCode } from '../subjects';
import { sentenceAt } from '../wording';
import { WrittenFiles } from '../written-files';

const mentionsIn = cached((scan) =>
  [...pathsInProse(scan), ...pathsInCode(scan)].map((written) => ({
    written,
    name: baseName(written),
    path: written.replace(/^(\.{0,2}\/|[@~]\/)+/, ''),
  })),
);

function reliesOn({ prose }: Scan, path: string): boolean {
  const offset = prose.indexOf(path);
  if (offset === -1) return true;
  const { denies, likens } = sentenceAt(prose, offset);
  return !denies && !likens;
}

/** A task that names a file waits for the earlier task that writes it. */
export const fileMentions: Signal = function* (subjects) {
  const files = new WrittenFiles(baseName);
  for (const subject of subjects) {
    for (const { written, name, path } of mentionsIn(subject.scan)) {
      const matches = files.named(name).filter((file) => endAlike(file.path, path));
      if (matches.length === 0 || subject.writes.some((own) => endAlike(own, path))) continue;
      for (const { writer, creator } of matches) {
        const reason = `mentions ${quote(name)}`;
        const certain =
          creator?.listsFiles &&
          matches.length === 1 &&
          path !== name &&
          reliesOn(subject.scan, written);
        if (certain) yield { subject, need: creator, reason, proof: { words: written } };
        yield { subject, need: writer, reason };
      }
    }
    files.add(subject);
  }
};

/** Each two neighbouring words, whether a space, a dash or a capital parts them. */
function pairsIn(text: string): string[] {
  const words = text.match(/[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])|\/|\n/g) ?? [];
  return words.slice(1).map((word, at) => `${words[at]} ${word}`.toLowerCase());
}

const pairsInProse = cached(
  ({ name, prose }) => new Set(pairsIn(`${name}\n${prose}`.replace(/(?<!\S)\S*\/\S*/g, '/'))),
);

/** A task with no code that says "the rate limiter" waits for the one that creates `rate-limiter.ts`. */
export const topics: Signal = function* (subjects) {
  const files = new WrittenFiles((path) =>
    isTestFile(path) ? '' : (pairsIn(stemOf(path))[0] ?? ''),
  );
  for (const subject of subjects) {
    const pairs = showsCode(subject) ? new Set<string>() : pairsInProse(subject.scan);
    const own = subject.writes.map(stemOf);
    for (const { path, writer, creator } of [...pairs].flatMap((pair) => files.named(pair))) {
      const stem = stemOf(path);
      if (!creator || own.includes(stem) || !pairsIn(stem).every((pair) => pairs.has(pair)))
        continue;
      yield { subject, need: writer, reason: `speaks of ${quote(baseName(path))}` };
    }
    files.add(subject);
  }
};
