import { readFileSync } from 'node:fs';
import { messageOf, Refusal } from '../../base/refusal';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file.',
  EISDIR: 'it is a folder. Name a Markdown file.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8.',
};

/** A plan's text, with its BOM if it has one, so that an edit writes every other byte back. */
export function readPlanFile(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new Refusal(`Cannot read the plan ${file}: ${cause}`);
  }
}
