import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { planloom, startPlanloom } from '../support/cli';
import { scratchFolder, scratchRepo } from '../support/repo';
import { until } from '../support/until';

export const RUN = ['run', 'plan.md', '--yes', '--json'];

/** Shell that goes on once the test has called `release`. */
export const HOLD = 'echo holding; until [ -e /tmp/go ]; do sleep 0.1; done';

const textOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
const entriesOf = (folder) => (existsSync(folder) ? readdirSync(folder) : []);

/** A repository whose tasks run on `host`, and a command line that knows no other host. */
export function projectOn(host, plan, { files, settings, planloom: own, env, ...limits } = {}) {
  const { runner } = host;
  const runners = { [runner]: { ...host.settings, ...settings } };
  const config = {
    ...limits,
    planloom: { agent: 'shell', killGraceMs: 1000, runner, runners, ...own },
  };
  const repo = scratchRepo({
    'plan.md': plan,
    ...files,
    'guardrail.config.yaml': JSON.stringify(config),
  });
  const home = scratchFolder('home');
  const options = {
    cwd: repo.root,
    isolated: true,
    env: { PATH: process.env.PATH, HOME: home, ...host.env, ...env },
  };
  const states = repo.path('.claude/run-state');
  const run = () => entriesOf(states).find((name) => /^[0-9A-Z]{26}$/.test(name));
  const jobsOf = (id) => {
    const logs = join(states, run() ?? 'none', 'logs');
    const names = entriesOf(logs).filter((name) => name.startsWith(`${id}_`));
    return names.map((name) => join(logs, name));
  };
  const logOf = (id) =>
    jobsOf(id)
      .map((job) => textOf(join(job, 'output.log')))
      .join('');
  const containerOf = async (id) =>
    (await host.containersOf(run())).find((name) => name.split('-')[2] === `${id}`);
  const engines = [];
  const start = (...args) => engines[engines.push(startPlanloom(args, options)) - 1];
  /** Waits for a condition, but not beyond the end of the engine that would bring it about. */
  const during = (what, probe) =>
    until(what, async () => {
      const { child, output } = engines.at(-1);
      const hasEnded = child.exitCode !== null;
      const found = await probe();
      if (found || !hasEnded) return found;
      throw new Error(`The run ended before ${what}:\n${output.stderr}${output.stdout}`);
    });
  return {
    ...repo,
    ...{ home, options, run, jobsOf, logOf, containerOf, start, during },
    cli: (...args) => planloom(args, options),
    logs: (id, text) => during(`task ${id} printed "${text}"`, () => logOf(id).includes(text)),
    inWorktree: (id, file) => textOf(repo.worktrees(run(), `${id}`, file)),
    inside: async (id, script) => host.exec(await containerOf(id), script),
    release: async (id) => host.exec(await containerOf(id), 'touch /tmp/go'),
    containersAskedFor: () => entriesOf(join(states, run(), 'containers')).length,
    /** All that the run has written down. */
    records: () =>
      readdirSync(states, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => textOf(join(entry.parentPath, entry.name)))
        .join('\n'),
    async kill() {
      for (const { child } of engines) child.kill('SIGKILL');
      await Promise.all(engines.map(({ finished }) => finished));
    },
  };
}

/** Stands between the client and its host, on loopback, so that a test can cut the line. */
export async function startProxy(host) {
  const sockets = new Set();
  let isUp = true;
  const server = createServer({ allowHalfOpen: true }, (client) => {
    if (!isUp) return void client.destroy();
    const upstream = connect({ ...host.address, allowHalfOpen: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('error', () => to.destroy()).pipe(to);
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  server.unref();
  return {
    env: host.envThrough(server.address().port),
    cut() {
      isUp = false;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => (isUp = true),
  };
}
