import { randomBytes } from 'node:crypto';
import type { HostSettings } from './hosts/host';
import { hostOf } from './hosts/hosts';
import { exchange, install } from './link';
import { send } from './protocol';

const LIFE_MS = 15 * 60_000;

/** Starts a container as a run would, and removes it. Gives those of the programs that it lacks. */
export async function missingInImage(host: HostSettings, programs: string[]): Promise<string[]> {
  const name = `planloom-doctor-${randomBytes(4).toString('hex')}`;
  try {
    const placement = await hostOf(host).create(
      { name, run: name, lifeMs: LIFE_MS },
      { signal: new AbortController().signal, onWait() {}, makeRoom: () => Promise.resolve(false) },
    );
    const container = { name, host, placement };
    await install(container);
    const { missing = [] } = await exchange(container, {
      begin: (input) => send(input, { type: 'find', programs }),
    });
    return missing;
  } finally {
    await hostOf(host).remove([name]);
  }
}
