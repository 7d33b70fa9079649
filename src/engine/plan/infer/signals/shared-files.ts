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
