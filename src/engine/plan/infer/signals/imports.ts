import { quote, type Signal } from '../evidence';
import { baseName } from '../mentioned-paths';
import { importsIn, Modules } from '../modules';

/** A task whose code imports a file waits for the earlier task that writes it. */
export const imports: Signal = function* (subjects, _, checkout) {
  const modules = new Modules(checkout);
  for (const subject of subjects) {
    for (const imported of importsIn(subject.scan)) {
      const { found, exact, own } = modules.find(imported, subject.writes);
      for (const { path, writer, creator } of exact || !own ? found : []) {
        const reason = `imports ${quote(baseName(path))}`;
        // Go imports a folder, which says nothing certain of any one file in it.
        const certain = exact && found.length === 1 && !own && !path.endsWith('.go');
        if (certain && creator?.listsFiles) {
          yield { subject, need: creator, reason, proof: { words: imported.written } };
        }
        yield { subject, need: writer, reason };
      }
    }
    modules.add(subject);
  }
};

/** A task waits for the earlier one that changes what its own files import already. */
export const existingImports: Signal = function* (subjects, _, checkout) {
  const modules = new Modules(checkout);
  for (const subject of subjects) {
    for (const own of subject.writes) {
      const source = checkout.source(own);
      for (const imported of source ? importsIn(source) : []) {
        const { found, exact } = modules.find(imported, [own]);
        for (const { path, writer } of exact ? found : []) {
          // Nothing can depend already on a file that is yet to be made.
          if (!checkout.source(path)) continue;
          const reason = `${quote(baseName(own))} imports ${quote(baseName(path))}`;
          yield { subject, need: writer, reason };
        }
      }
    }
    modules.add(subject);
  }
};
