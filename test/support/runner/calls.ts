import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** Whether these files, or the helpers that they import, call a function of this name. */
export function calls(files, name) {
  const call = new RegExp(`(?<!function )\\b${name}\\(`);
  const sources = new Set<string>(files);
  for (const file of sources) {
    const text = readFileSync(file, 'utf8');
    if (call.test(text)) return true;
    for (const [, path] of text.matchAll(/ from '(\.[^']*)'/g)) {
      const helper = join(dirname(file), `${path}.ts`);
      if (!relative('.', helper).startsWith(`src${sep}`) && existsSync(helper)) sources.add(helper);
    }
  }
  return false;
}
