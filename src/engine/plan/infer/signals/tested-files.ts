import { quote, type Signal } from '../evidence';
import { baseName, isTestFile, stemOf } from '../mentioned-paths';
import { WrittenFiles } from '../written-files';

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
