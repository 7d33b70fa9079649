// The parts of a proposed `setup` or `verify` that `sh` and `cmd` spell differently.

const isWindows = process.platform === 'win32';

export const PYTHON = isWindows ? 'python' : 'python3';
export const VENV_PYTHON = isWindows ? '.venv\\Scripts\\python' : '.venv/bin/python';

export const unsetCommand = (names: string[]) =>
  isWindows ? names.map((name) => `set "${name}="`).join(' && ') : `unset ${names.join(' ')}`;
