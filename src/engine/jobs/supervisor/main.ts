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
  // Even after an unexpected error, the job's processes must be stopped.
  process.on('uncaughtException', (error) => onTrouble({ error }));

  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    // Each order is one line, and the next is not sent until this one is done.
    text += chunk as string;
    if (!text.endsWith('\n')) continue;
    const order = JSON.parse(text) as Order;
    text = '';
    const processes = new Processes(openPipes());
    const supervising = supervise(
      order,
      processes,
      new Promise((resolve) => (interrupt = resolve)),
    );
    process.stdout.write(TAKEN);
    await supervising;
    interrupt = undefined;
    if (interrupted || !processes.drained) return;
    process.stdout.write(FREE);
  }
}

// The exit is explicit, since a process that could not be killed may still hold a pipe open.
void main()
  .catch((error: unknown) => process.stderr.write(String(error)))
  .finally(() => process.exit());
