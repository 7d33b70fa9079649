import which from 'which';

/** Takes a name to look for on PATH, or a path. */
export const isInstalled = (program: string) => which.sync(program, { nothrow: true }) !== null;
