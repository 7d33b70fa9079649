import picocolors from 'picocolors';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Styles stay data until they are written, so no text can bring escape codes of its own. */
export type Part = string | { style: Style; text: string };
export type Line = string | Part[];

export const styled = (style: Style, text: string): Part => ({ style, text });

/** Control codes but for tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const printable = (text: string) => text.replaceAll('\r\n', '\n').replace(UNSAFE, escape);

/** A newline inside a line is indented, so that what follows cannot pass for a line of ours. */
export function render(lines: Line[], stream: NodeJS.WriteStream): string {
  const colors = picocolors.createColors(stream.isTTY === true && stream.hasColors());
  const plain = (text: string) => printable(text).replaceAll('\n', '\n      ');
  const show = (part: Part) =>
    typeof part === 'string' ? plain(part) : colors[part.style](plain(part.text));
  return lines.map((line) => `${[line].flat().map(show).join('')}\n`).join('');
}

/** Writes a command's result to stdout. */
export const print = (lines: Line[]) => void process.stdout.write(render(lines, process.stdout));

/** Writes questions, progress and errors to stderr. */
export const tell = (lines: Line[]) => void process.stderr.write(render(lines, process.stderr));

export const printJson = (value: unknown) =>
  void process.stdout.write(`${JSON.stringify(value).replace(UNSAFE, escape)}\n`);
