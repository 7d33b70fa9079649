import { posix } from 'node:path';
import { unique } from '../../base/collections';
import { quotedIn, cached } from '../scan';

/** `a.ts` and `src/a.test.tsx`, but not `1.2`, `e.g` or `console.log`. */
const FILE_NAME =
  /\w\.([cm]?[jt]sx?|json[c5l]?|mdx?|ya?ml|toml|py|go|rs|rb|java|kts?|swift|cs|[ch](pp)?|php|exs?|dart|lua|(ba)?sh|ps1|sql|s?css|html|vue|svelte|astro|proto|graphql|prisma|tf|xml|txt|ini|csv|svg|png)$/;

/** Whether a word is a file path. URLs and product names such as Node.js are excluded. */
const isPath = (word: string) =>
  !/\/\/|^[A-Z][a-z]+\.js$/.test(word) && (FILE_NAME.test(word) || /\/[^/]*\.[a-z]\w*$/.test(word));

const pathsIn = (text: string) =>
  unique(text.match(/(?<![\w@./-])[\w@/-]*\.[\w@./-]*\w/g) ?? []).filter(isPath);

/** The files named in the prose. Backticks keep `app/(site)/[id]/page.tsx` in one piece. */
export const pathsInProse = cached((scan) => {
  const quoted = quotedIn(scan)
    .map((quote) => quote.replace(/:\d[\d,–-]*$/, ''))
    .filter((quote) => /^[^\s*{}<>$'"=:]{1,300}$/.test(quote) && isPath(quote));
  const bare = `${scan.name}\n${scan.prose}`.replace(/`[^`\s]+`/g, ' ');
  return unique([...quoted, ...pathsIn(bare)]);
});

export const pathsInCode = cached(({ code }) => pathsIn(code));

export const baseName = (path: string) => posix.basename(path);

/** The name of a file without its extensions. An `index` file goes by its folder's name. */
export function stemOf(path: string): string {
  const [stem = ''] = baseName(path).split('.', 1);
  const isIndex = /^(index|mod|__init__|page|route|SKILL)$/.test(stem);
  return isIndex ? (path.split('/').at(-2) ?? '') : stem;
}

/** Whether both paths could name the same file, given that people omit leading folders. */
export const endAlike = (a: string, b: string) =>
  `/${a}`.endsWith(`/${b}`) || `/${b}`.endsWith(`/${a}`);

export const isTestFile = (path: string) =>
  /(^|\/)(tests?|__tests__|e2e)\/|[._-](test|spec)s?\.\w+$|(^|\/)test[_-][^/]*$|[a-z]Tests?\.\w+$/.test(
    path,
  );

/** Whether other code can import or load this file. */
export const isSource = (path: string) =>
  /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|swift|php|dart|cc?|cpp|h|hpp|scala|exs?|lua|gd|vue|svelte|astro|s?css|sql|prisma|proto|graphql|json)$/.test(
    path,
  );
