import { claude } from './claude';
import { codex } from './codex';
import { gemini } from './gemini';

/** In the order in which the default agent is looked for. */
export const BUILT_IN = new Map(Object.entries({ claude, codex, gemini }));
