import { stripVTControlCharacters } from 'node:util';

const ZERO_WIDTH_SPACE = '\u200B';

/**
 * Turns a user's text into one line that VS Code displays literally. Labels would draw `$(name)` as
 * an icon, and notifications would make `[label](command:…)` a link. A zero-width space breaks
 * both, since not every widget honours a backslash.
 */
export const plain = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\s+/g, ' ')
    .replace(/(\$|\])\(/g, `$1${ZERO_WIDTH_SPACE}(`)
    .trim();

/** The id of VS Code's Markdown preview, for `vscode.openWith`. */
export const PREVIEW = 'vscode.markdown.preview.editor';
