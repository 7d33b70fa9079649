import { stripVTControlCharacters } from 'node:util';

const ZERO_WIDTH_SPACE = '\u200B';

/**
 * A user's text as one line that stays text. Labels would draw `$(name)` as an icon, and
 * notifications would make `[label](command:…)` a link; not all of them honour a backslash.
 */
export const plain = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\s+/g, ' ')
    .replace(/(\$|\])\(/g, `$1${ZERO_WIDTH_SPACE}(`)
    .trim();

/** The id of VS Code's Markdown preview, for `vscode.openWith`. */
export const PREVIEW = 'vscode.markdown.preview.editor';
