import { posix } from 'node:path';
import { unique } from '../../../base/collections';
import { quote, type Signal, type Subject } from '../evidence';
import { baseName, endAlike } from '../mentioned-paths';
import { captures, quotedIn, cached } from '../scan';
import { WrittenFiles } from '../written-files';

/** JavaScript, Ruby and C quote a path. Python, Java and Rust join names with `.` or `::`. */
const QUOTED = /\b(?:from|import|require|require_relative|mock|include)[ (]+['"]([^'"\s]+)['"]/g;
const DOTTED = /^[ \t]*(?:from ([\w.]+) import\b|import ([\w.]+);?\r?$|(?:pub )?use ([\w:]+))/gm;
const SOURCE_FILE = /\.([cm]?[jt]sx?|vue|svelte|py|rb|rs|java|kt|h|hpp|json|s?css)$/;

const moduleOf = (path: string) =>
  path.replace(SOURCE_FILE, '').replace(/\/(index|mod|__init__)$/, '');

const importsIn = cached((scan) => {
  const code = [scan.code, ...quotedIn(scan)].join('\n');
  const quoted = unique(captures(code, QUOTED))
    // A bare name is a package.
    .filter((written) => /[./]/.test(written))
    .map((written) => ({ written, module: moduleOf(written) }));
  const dotted = unique(captures(code, DOTTED)).flatMap((written) => {
    const names = written.split(/[.:]+/).filter((name) => !/^(crate|super|self|)$/.test(name));
    // The last name may be an item inside the module.
    return [names, names.slice(0, -1)].map((parts) => ({ written, module: parts.join('/') }));
  });
  return [...quoted, ...dotted].map(({ written, module }) => {
    const tail = module.replace(/^(\.{0,2}\/|[@~#]\/?|\$)+/, '');
    return { written, module, tail, name: baseName(tail) };
  });
});

const resolves = ({ writes }: Subject, module: string, path: string) =>
  writes.some((own) => posix.join(own, '..', module) === moduleOf(path));

/** A task whose code imports a file waits for the earlier task that writes it. */
export const imports: Signal = function* (subjects) {
  const files = new WrittenFiles((path) =>
    SOURCE_FILE.test(path) ? baseName(moduleOf(path)) : '/',
  );
  for (const subject of subjects) {
    for (const { written, module, tail, name } of importsIn(subject.scan)) {
      const alike = files.named(name).filter(({ path }) => endAlike(moduleOf(path), tail));
      if (alike.length === 0) continue;
      const relative = module.startsWith('.');
      const exact = alike.filter(({ path }) =>
        relative ? resolves(subject, module, path) : tail !== name,
      );
      const own = subject.writes.some((path) => endAlike(moduleOf(path), tail));
      for (const { path, writer, creator } of exact.length > 0 ? exact : own ? [] : alike) {
        const reason = `imports ${quote(baseName(path))}`;
        const certain = creator?.listsFiles && exact.length === 1 && !own;
        if (certain) yield { subject, need: creator, reason, proof: { words: written } };
        yield { subject, need: writer, reason };
      }
    }
    files.add(subject);
  }
};
