import { PathIndex } from '../../graph/path-index';
import { covers } from '../../paths';
import { quote, WrittenFiles, type Signal, type Subject } from '../evidence';
import {
  baseName,
  endAlike,
  isTestFile,
  pathsInCode,
  pathsInProse,
  stemOf,
} from '../mentioned-paths';
import { cached, sentenceAt, type Scan } from '../../scan';

const mentionsIn = cached((scan) =>
  [...pathsInProse(scan), ...pathsInCode(scan)].map((written) => ({
    written,
    name: baseName(written),
    path: written.replace(/^(\.{0,2}\/|[@~]\/)+/, ''),
  })),
);

function mentionIsDependency({ prose }: Scan, path: string): boolean {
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
          mentionIsDependency(subject.scan, written);
        if (certain) yield { subject, need: creator, reason, proof: { words: written } };
        yield { subject, need: writer, reason, isGuess: true };
      }
    }
    files.add(subject);
  }
};

/** `rate-limit.ts`, `test_rate_limit.py` and `RateLimitTest.java` are all about `ratelimit`. */
const topicOf = (path: string) =>
  stemOf(path)
    .replace(/^test[_-]|([_-](unit|integration))?[_-](test|spec)$|Tests?$/, '')
    .replace(/[_-]/g, '')
    .toLowerCase();

/** A test and the file that it tests keep their order, whichever comes first. */
export const testedFiles: Signal = function* (subjects) {
  const files = new WrittenFiles(topicOf);
  for (const subject of subjects) {
    for (const own of subject.writes) {
      for (const { path, writer } of files.named(topicOf(own))) {
        if (isTestFile(own) === isTestFile(path)) continue;
        const reason = `${isTestFile(own) ? 'tests' : 'is tested by'} ${quote(baseName(path))}`;
        yield { subject, need: writer, reason };
      }
    }
    files.add(subject);
  }
};

/** A task waits for the last one that wrote any of its files. */
export const sharedFiles: Signal = function* (subjects) {
  const writers = new PathIndex<Subject>();
  for (const subject of subjects) {
    for (const path of subject.writes) {
      for (const entry of writers.overlapping(path)) {
        const verb = subject.listsFiles && entry.value.listsFiles ? 'write' : 'name';
        yield { subject, need: entry.value, reason: `both ${verb} ${quote(baseName(path))}` };
        if (covers(path, entry.path)) writers.remove(entry);
      }
    }
    for (const path of subject.writes) writers.add(path, subject);
  }
};

/** A task that names no file could change any, so nothing may run beside it. */
export const unknownFiles: Signal = function* (subjects) {
  let barrier: Subject | undefined;
  for (const subject of subjects) {
    const unknown = subject.writes.length === 0 && !subject.listsFiles;
    const needs = unknown ? subjects.slice(barrier?.index ?? 0, subject.index) : [barrier];
    for (const need of needs)
      if (need) yield { subject, need, reason: 'order kept: files unknown', isGuess: true };
    if (unknown) barrier = subject;
  }
};
