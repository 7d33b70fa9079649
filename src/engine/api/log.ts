// The API's entry for the diagnostic log. It loads nothing else of the engine.
import { stripVTControlCharacters } from 'node:util';
import { setLogSink } from '../base/log';

export { debug, logFailure, setLogSink } from '../base/log';

/** Sends the diagnostic log to standard error, if `PLANLOOM_DEBUG` is set. */
export function logIfDebugging(): void {
  if (!process.env.PLANLOOM_DEBUG) return;
  setLogSink((line) => {
    // A line may quote an agent, whose text must not drive the terminal or pass for another line.
    const text = stripVTControlCharacters(line)
      .replace(/(?![\t\n])\p{Cc}/gu, '')
      .replaceAll('\n', '\n  ');
    process.stderr.write(`${new Date().toISOString()} planloom: ${text}\n`);
  }, process.env);
}
