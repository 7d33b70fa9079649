// Adds the instructions for writing plans to the files that coding agents read when they start.
import { appendFileSync, existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { uniqueBy } from '../../base/collections';
import { lineEnding } from '../../base/text';
import { pathWithin } from '../../git/ignored-files';
import { bundles } from '../../platform/exec';

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The files that lack the instructions. With neither file there, it is the one that `agent` reads. */
export function instructionFiles(checkout: string, agent: string | undefined): string[] {
  const present = ['AGENTS.md', 'CLAUDE.md'].filter((name) => existsSync(join(checkout, name)));
  if (present.length === 0)
    return agent === 'claude'
      ? ['CLAUDE.md']
      : agent === 'codex' || agent === 'opencode'
        ? ['AGENTS.md']
        : [];
  const realPath = (name: string) => realpathSync(join(checkout, name));
  return uniqueBy(present, realPath).filter((name) => {
    const text = textOf(realPath(name));
    const importsOther =
      name === 'CLAUDE.md' && present.length === 2 && /@(\.\/)?AGENTS\.md/.test(text);
    // A link may lead to a file that other repositories share, and UTF-8 would corrupt UTF-16.
    const canAppend = pathWithin(realpathSync(checkout), realPath(name)) && !text.includes('\0');
    return canAppend && !importsOther && !/run by Planloom|planloom check/.test(text);
  });
}

export function addInstructions(file: string): void {
  const before = textOf(file);
  const instructions = readFileSync(join(bundles, '..', 'examples', 'writing-plans.md'), 'utf8');
  const gap = /\n$/.test(before) ? '\n' : '\n\n';
  // Below the user's own text, the title becomes a section's heading.
  const added = before.trim() ? `${gap}#${instructions}` : instructions;
  appendFileSync(file, added.replace(/\r?\n/g, lineEnding(before)));
}
