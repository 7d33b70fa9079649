import { join } from 'shlex';

/** A command as a person would type it in this system's shell. */
export const quoteCommand = (argv: string[]): string =>
  process.platform === 'win32' ? argv.map(quoteForWindows).join(' ') : join(argv);

const quoteForWindows = (word: string) =>
  /^[\w./\\:=+-]+$/.test(word) ? word : `"${word.replace(/(\\*)("|$)/g, '$1$1$2$2')}"`;
