import type { Command } from '../services';

/** One entry for each command in package.json. */
export const commands: Record<string, Command> = {};
