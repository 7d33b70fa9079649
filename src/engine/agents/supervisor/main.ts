import { parseJsonLine } from '../adapters/json-lines';
import type { Order } from '../launch';
import { Processes } from './processes';
import { supervise } from './supervise-job';

async function main(): Promise<void> {
  // The engine may be gone by the time there is anything to tell it.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const processes = new Processes();
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) text += chunk as string;
  // Nothing, or half an order: the engine ended first.
  const order = parseJsonLine<Order>(text);
  if (order) await supervise(order, processes, () => process.stdout.write('taken\n'));
}

// Exits outright, since something beyond reach may still hold a pipe open.
void main().finally(() => process.exit());
