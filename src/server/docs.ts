import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { URI } from 'vscode-uri';

// The bundle is in dist/, beside docs/, in both the extension and the npm package.
const PAGE = join(__dirname, '..', 'docs', 'diagnostics.md');

let lines: string[] | undefined;

/** The code's section. VS Code opens a local file at `#L12`, and ignores a heading's anchor. */
export function docsLink(code: string, byLine: boolean): string {
  lines ??= existsSync(PAGE) ? readFileSync(PAGE, 'utf8').split('\n') : [];
  const index = byLine ? lines.findIndex((line) => /^#+ `?([\w-]+)/.exec(line)?.[1] === code) : -1;
  return URI.file(PAGE)
    .with({ fragment: index < 0 ? code : `L${index + 1}` })
    .toString();
}
