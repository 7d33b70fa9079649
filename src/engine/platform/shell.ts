import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { join } from 'shlex';
import { findProgram } from './exec';

export const HAS_POWERSHELL = process.platform === 'win32';

/** A command as a person would type it in this system's shell. */
export const quoteCommand = (argv: string[]): string =>
  process.platform === 'win32' ? argv.map(quoteForWindows).join(' ') : join(argv);

const quoteForWindows = (word: string) =>
  /^[\w./\\:=+-]+$/.test(word) ? word : `"${word.replace(/(\\*)("|$)/g, '$1$1$2$2')}"`;

export interface Invocation {
  argv: string[];
  /** On Windows, the arguments are passed without quoting or escaping. */
  verbatim?: boolean;
}

/** How to run a line that the user wrote for this system's shell. */
export const throughShell = (line: string): Invocation =>
  process.platform === 'win32'
    ? { argv: [process.env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', `"${line}"`], verbatim: true }
    : { argv: ['/bin/sh', '-c', line] };

/** Finds `sh` or `bash`. On Windows it uses Git's copy, since the `bash` on PATH is often WSL's. */
export function posixShell(name: 'sh' | 'bash'): string {
  const git = process.platform === 'win32' && findProgram('git');
  if (!git) return name;
  const besideGit = ['..', '../..'].map((up) => resolve(dirname(git), up, 'bin', `${name}.exe`));
  return besideGit.find((path) => existsSync(path)) ?? name;
}

/** The shell that the user types in. */
export const userShell = (): string =>
  process.platform === 'win32'
    ? (process.env.ComSpec ?? 'cmd.exe')
    : process.env.SHELL || '/bin/sh';

// The parts of a proposed `setup` or `verify` that `sh` and `cmd` spell differently.

const isWindows = process.platform === 'win32';

export const PYTHON = isWindows ? 'python' : 'python3';
export const VENV_PYTHON = isWindows ? '.venv\\Scripts\\python' : '.venv/bin/python';

export const unsetCommand = (names: string[]) =>
  isWindows ? names.map((name) => `set "${name}="`).join(' && ') : `unset ${names.join(' ')}`;
