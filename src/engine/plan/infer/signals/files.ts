import { posix } from 'node:path';
import { PathIndex } from '../../graph/path-index';
import { covers } from '../../paths';
import { quote, showsCode, WrittenFiles, type Signal, type Subject } from '../evidence';
import {
  baseName,
  endAlike,
  isTestFile,
  pathsInCode,
  pathsInProse,
  stemOf,
} from '../mentioned-paths';
import { cached, sentenceAt, type Scan } from '../scan';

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
        yield { subject, need: writer, reason };
      }
    }
    files.add(subject);
  }
};

/** Every pair of adjacent words, whether separated by a space, a dash or a capital letter. */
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

/** Files whose job is to make their folder exist, or to make a package of it. */
const MARKER = /\/(\.gitkeep|\.keep|__init__\.py|mod\.rs)$/;

/** A task that puts a file in a folder waits for the earlier task that lays that folder out. */
export const folders: Signal = function* (subjects) {
  const makers = new Map<string, Subject>();
  for (const subject of subjects) {
    for (const folder of subject.writes.map((path) => posix.dirname(path))) {
      const need = makers.get(folder);
      if (need) yield { subject, need, reason: `adds to ${quote(`${baseName(folder)}/`)}` };
    }
    for (const path of subject.writes) {
      const isNew = subject.creates.includes(path) || path.endsWith('keep');
      if (isNew && MARKER.test(path)) makers.set(posix.dirname(path), subject);
    }
  }
};

/** A task that names no file could change any, so nothing may run beside it. */
export const unknownFiles: Signal = function* (subjects) {
  let barrier: Subject | undefined;
  for (const subject of subjects) {
    const unknown = subject.writes.length === 0 && !subject.listsFiles;
    const needs = unknown ? subjects.slice(barrier?.index ?? 0, subject.index) : [barrier];
    for (const need of needs)
      if (need) yield { subject, need, reason: 'order kept: files unknown' };
    if (unknown) barrier = subject;
  }
};
