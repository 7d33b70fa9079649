import { setTimeout as sleep } from 'node:timers/promises';
import { inTerminal } from '../cli/support';
import { until } from '../support/until';

/** The agents take keys that come together for a paste, in which Enter is a new line. */
const BETWEEN_KEYS_MS = 300;

/**
 * Plays a person at a terminal. Each step waits for a text that `shows`, or types its `keys`.
 * A text is one word, since the agents draw a space by moving the cursor.
 */
export async function atTerminal(args, cwd, dialogue) {
  const terminal = inTerminal(args, { cwd, env: process.env });
  let code;
  void terminal.exit.then((exit) => (code = exit));
  try {
    for (const { shows, keys } of dialogue) {
      if (shows) await terminal.shows(shows);
      if (keys) await sleep(BETWEEN_KEYS_MS).then(() => terminal.type(keys));
    }
    await until('the program to exit', () => code !== undefined);
    return { code, screen: terminal.text() };
  } catch (error) {
    terminal.close();
    return { screen: `${terminal.text().slice(-4000)}\n${error.message}` };
  }
}
