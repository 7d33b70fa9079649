import type { FileEntry } from '../../plan';
import type { Spend } from '../limits';
import { BULLET } from '../markdown/fields';
import type { Line } from '../markdown/lines';
import { tokenize, type Token } from '../markdown/tokens';
import { CITING_WORDS } from '../vocabulary';
import { actionOf, entriesOf, pathIn } from './file-entry';
import { isSurelyPath, splitUnspaced } from './path-shape';

/** The documents that a `tasks.md` is drawn from, which its tasks cite. */
const SOURCE_DOCUMENT =
  /^(?:\.\.?\/)?(?:spec|plan|research|data-model|design|requirements|tasks)\.md$/;

/**
 * Unlike `README.md` or `package.json`, a source file's name seldom exists both at the root and in
 * a folder.
 */
const SOURCE_FILE = /\.(?!md$|json$|toml$|ya?ml$|txt$|xml$)\w+$/;

/**
 * The paths in a task's running text. "Create the model in `a.py`" does not say whether the file
 * exists, so a path is only ever a plain write or a read.
 */
export function namedPaths(lines: Line[], spend: Spend): FileEntry[] {
  const entries = new Map<string, FileEntry>();
  let onlyReads = false;
  for (const [index, line] of lines.entries()) {
    const tokens = tokenize(line.text, line.start).flatMap(splitUnspaced);
    const words = tokens.filter((token) => token.kind === 'word' && !namesPath(token));
    // A wrapped line continues the sentence above it.
    if (index === 0 || BULLET.test(line.text)) onlyReads = startsWithReading(words);
    for (const [token, before, aside] of flatten(tokens)) {
      if (!namesPath(token)) continue;
      const path = pathIn(token);
      const cited =
        CITING_WORDS.includes(before?.text.toLowerCase() ?? '') || SOURCE_DOCUMENT.test(path);
      const action = onlyReads || cited || (aside && !path.includes('/')) ? 'read' : 'write';
      for (const entry of entriesOf(token, action, spend)) {
        if (entries.get(entry.path)?.action !== 'write') entries.set(entry.path, entry);
      }
    }
  }
  // "Create a.py in src/a.py" names one file.
  for (const { path, action } of [...entries.values()]) {
    const name = /\/([^/]+)$/.exec(path)?.[1];
    if (name && action === 'write' && SOURCE_FILE.test(name)) entries.delete(name);
  }
  return [...entries.values()];
}

const namesPath = (token: Token) =>
  /^(?![/~$]).*(?:[./]|file$|^[A-Z]{6})/.test(token.text) && isSurelyPath(pathIn(token));

/** "Review a.ts" reads; "Review a.ts and fix it" writes. */
function startsWithReading(words: Token[]): boolean {
  const spoken = words.map(({ text }) => text).filter((text) => /^\**\p{L}\D*$/u.test(text));
  const verbs = spoken.filter(
    (_, index) => index === 0 || /^(?:and|then|to)$/.test(spoken[index - 1] ?? ''),
  );
  return (
    !/^use/i.test(verbs[0] ?? '') &&
    actionOf(verbs[0] ?? '') === 'read' &&
    actionOf(verbs.join(' ')) === 'read'
  );
}

/** Each word or piece of code, with the token before it and whether it is in parentheses. */
function flatten(tokens: Token[], aside = false): [Token, Token | undefined, boolean][] {
  return tokens.flatMap((token, index) => {
    if (token.kind === 'word' || token.kind === 'code') return [[token, tokens[index - 1], aside]];
    return token.kind === 'aside' && !aside
      ? flatten(tokenize(token.text.slice(1), token.start + 1).flatMap(splitUnspaced), true)
      : [];
  });
}
