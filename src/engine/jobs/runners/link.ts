// The engine's end of the connection to a container.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';
import { debug } from '../../base/log';
import { messageOf } from '../../base/refusal';
import { bundles } from '../../platform/exec';
import { OWN_GROUP } from '../../platform/process';
import { RunnerError, type Site } from '../job';
import { INSIDE } from './container';
import { lastWords, NoAnswer, type HostSettings, type Placement } from './hosts/host';
import { hostOf } from './hosts/hosts';
import { HEARTBEAT_MS, receive, send, type Reply } from './protocol';

const PROGRAMS = ['remote.js', 'supervisor.js', 'prices.js'];
/** A connection can drop silently, as when a laptop changes networks. */
const SILENCE_MS = 10 * HEARTBEAT_MS;
const RECONNECT_MS = 120_000;
const LONGEST_PAUSE_MS = 5000;

/** The container's files are gone for good. */
export class Gone extends RunnerError {}
/** The host does not respond, so the container may still be working. */
export class Unreachable extends RunnerError {}
class Disconnected extends Error {}

interface Reachable {
  name: string;
  host: HostSettings;
  placement: Placement | null;
}

/** A request and its replies. It is resent after a lost connection, so it must be idempotent. */
interface Exchange {
  begin(input: Writable): void;
  onReply?(reply: Reply, body: Buffer): Promise<void> | void;
  /** Told why the connection is down, and null when it is back. */
  onCut?(cause: string | null): void;
  signal?: AbortSignal;
}

/**
 * Sends a request and returns the final reply, reconnecting as needed. Throws `Gone` if the
 * container is gone, or `Unreachable` if the host stays silent too long.
 */
export async function exchange(
  container: Reachable,
  talk: Exchange,
  argv = ['node', `${INSIDE.programs}/remote.js`],
): Promise<Reply & { type: 'done' }> {
  const { name, host, placement } = container;
  if (!placement) throw new Gone(`The container ${name} is gone.`);
  const command = hostOf(host).exec(placement.target, argv);
  let [failures, giveUpAt] = [0, Infinity];
  const onHeard = () => {
    if (failures > 0) talk.onCut?.(null);
    [failures, giveUpAt] = [0, Infinity];
  };
  for (;;) {
    try {
      return await connect(command, container, talk, onHeard);
    } catch (error) {
      talk.signal?.throwIfAborted();
      if (!(error instanceof Disconnected)) throw error;
      debug(`The connection to ${name} was cut`, error);
      giveUpAt = Math.min(giveUpAt, Date.now() + (host.reconnectMs ?? RECONNECT_MS));
      let cause = error.message;
      const gone = await hostOf(host)
        .whyGone(name)
        .catch((failure: unknown) => void (cause = messageOf(failure)));
      if (gone) throw new Gone(gone);
      if (/\(Forbidden\)|is forbidden/.test(cause) || (failures > 0 && Date.now() > giveUpAt)) {
        throw new Unreachable(`The container ${name} cannot be reached. ${cause}`);
      }
      talk.onCut?.(cause);
      await pauseAfter(failures++, talk.signal);
    }
  }
}

const pauseAfter = (failures: number, signal?: AbortSignal) =>
  sleep(Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS), null, { signal });

/**
 * Retries a step that calls the host's client, until the time allowed for reconnecting has passed.
 */
export async function withReconnects(
  host: HostSettings,
  { signal, onWait }: Pick<Site, 'signal' | 'onWait'>,
  step: () => Promise<void>,
): Promise<void> {
  for (let failures = 0, giveUpAt = Infinity; ; failures++) {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof NoAnswer) || Date.now() > giveUpAt) throw error;
      giveUpAt = Math.min(giveUpAt, Date.now() + (host.reconnectMs ?? RECONNECT_MS));
      onWait(`Reconnecting. ${error.message}`);
      await pauseAfter(failures, signal);
    }
  }
}

/** This avoids execa, which would buffer all of a long job's output. */
async function connect(
  [program = '', ...args]: string[],
  { name, host }: Reachable,
  talk: Exchange,
  onHeard: () => void,
): Promise<Reply & { type: 'done' }> {
  talk.signal?.throwIfAborted();
  const client = spawn(program, args, {
    cwd: parse(process.execPath).root,
    env: { ...process.env, ...host.clientEnv },
    // Ctrl-C must not kill the client, which still has to deliver the stop request and the final
    // work.
    detached: OWN_GROUP,
    windowsHide: true,
  });
  let stderr = '';
  const closed = new Promise((resolve) => client.on('close', resolve));
  const cut = () => client.kill('SIGKILL');
  const silence = setTimeout(cut, SILENCE_MS);
  client.on('error', (error) => (stderr += `\n${error.message}`));
  client.stdin.on('error', (error) => debug(`${name} took no more input`, error));
  client.stderr.on('data', (text: Buffer) => (stderr = `${stderr}${text.toString()}`.slice(-4000)));
  talk.signal?.addEventListener('abort', cut);
  try {
    talk.begin(client.stdin);
    for await (const [reply, body] of receive<Reply>(client.stdout, () => silence.refresh())) {
      onHeard();
      if (reply.type === 'done') return reply;
      if (reply.type === 'error')
        throw new RunnerError(`The container ${name} cannot do its job. ${reply.message}`);
      await talk.onReply?.(reply, body);
    }
    await closed;
    throw new Disconnected(lastWords(stderr) || 'The connection was cut.');
  } finally {
    // Closing stdin ends the remote program, and then the client. The timer kills a client that
    // does not exit.
    client.stdin.end();
    silence.unref();
    void closed.then(() => clearTimeout(silence));
    talk.signal?.removeEventListener('abort', cut);
  }
}

/** A bootstrap script that runs in the container before Planloom's programs are installed. */
const INSTALL = `
const fs = require('fs'), parts = [];
const say = (message) => console.log(JSON.stringify({ message, bytes: 0 }));
process.stdin.on('data', (part) => parts.push(part)).on('end', () => {
  const files = JSON.parse(Buffer.concat(parts));
  try {
    if (parseInt(process.versions.node) < 20) throw Error('Its Node.js is ' + process.version + ', and 20 is needed.');
    fs.mkdirSync('${INSIDE.programs}', { recursive: true });
    for (const name in files) fs.writeFileSync('${INSIDE.programs}/' + name, files[name]);
    say({ type: 'done' });
  } catch (error) { say({ type: 'error', message: error.message }); }
});`.replaceAll('\n', ' ');

/**
 * Copies the supervisor into the container, so that a job's limits are enforced without the engine.
 */
export async function install(container: Reachable, signal?: AbortSignal): Promise<void> {
  const files = PROGRAMS.map((name) => [name, readFileSync(join(bundles, name), 'utf8')]);
  const begin = (input: Writable) => void input.end(JSON.stringify(Object.fromEntries(files)));
  await exchange(container, { begin, signal }, ['node', '-e', INSTALL]);
}

const LIFE_MS = 15 * 60_000;

/** Starts a trial container, returns the programs that it lacks, and removes it. */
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
