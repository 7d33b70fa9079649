import { setLogSink } from '../../base/log';
import { makeOutputPipes } from '../../platform/output-pipe';
import { FREE, TAKEN, type Order } from '../job';
import { Processes } from './processes';
import { supervise, type Cause } from './supervise-job';

/** A write to a full pipe blocks, so a paused engine must never be sent more than a pipe holds. */
const MOST_LOG_LINES = 10;

/** Takes one job after another, until its engine is gone or something goes wrong. */
async function main(): Promise<void> {
  // The engine may be gone by the time there is anything to tell it.
  for (const stream of [process.stdin, process.stdout, process.stderr])
    stream.on('error', () => {});
  let logged = 0;
  setLogSink((line) => logged++ < MOST_LOG_LINES && process.stderr.write(`${line}\n`), process.env);
  let interrupt: ((cause: Cause) => void) | undefined;
  let interrupted = false;
  const onTrouble = (cause: Cause) => {
    if (!interrupt) process.exit();
    interrupted = true;
    interrupt(cause);
  };
  const openPipes = makeOutputPipes();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signal, () => onTrouble({ limit: 'stopped' }));
  }
  // Whatever goes wrong in here, a job's processes must not be left to themselves.
  process.on('uncaughtException', (error) => onTrouble({ error }));

  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    // An order ends with its line, and the next is not sent before this one is done.
    text += chunk as string;
    if (!text.endsWith('\n')) continue;
    const order = JSON.parse(text) as Order;
    text = '';
    const processes = new Processes(openPipes());
    const supervising = supervise(order, processes, new Promise((settle) => (interrupt = settle)));
    process.stdout.write(TAKEN);
    await supervising;
    interrupt = undefined;
    if (interrupted || !processes.drained) return;
    process.stdout.write(FREE);
  }
}

// Exits outright, since something beyond reach may still hold a pipe open.
void main()
  .catch((error: unknown) => process.stderr.write(String(error)))
  .finally(() => process.exit());
