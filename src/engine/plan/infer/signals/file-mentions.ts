import { quote, type Signal } from '../evidence';
import { baseName, endAlike, pathsInCode, pathsInProse } from '../mentioned-paths';
import { cached, type Scan } from '../scan';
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
