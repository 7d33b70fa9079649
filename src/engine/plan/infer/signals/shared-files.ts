import { posix } from 'node:path';
import { PathIndex } from '../../graph/path-index';
import { covers } from '../../paths';
import { quote, type Signal, type Subject } from '../evidence';
import { baseName } from '../mentioned-paths';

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
