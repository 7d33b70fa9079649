import { parse } from 'node:path';
import { execa, execaSync } from 'execa';

// The default `cwd` is the root, since the engine's own may be a worktree that has since been
// removed.
const defaults = { cwd: parse(process.execPath).root, maxBuffer: Infinity };

/** Runs a short process. Paths in its arguments must be absolute, unless `cwd` is given. */
export const exec = execa(defaults);
export const execSync = execaSync({ ...defaults, stdin: 'ignore' });
