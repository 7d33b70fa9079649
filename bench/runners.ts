import { loadavg } from 'node:os';
import { planOf, task } from '../test/cli/support';
import { lacking, openHost } from '../test/runners/hosts';
import { HOLD, projectOn, RUN } from '../test/runners/support';
import { median } from './figures';

const CHAIN = 10;
const AT_ONCE = 24;
const TARGET_SECONDS = { local: null, docker: 3, kubernetes: 8 };

const idsUpTo = (count: number) => Array.from({ length: count }, (_, at) => at + 1);
const toSeconds = (ms: number) => Math.round(ms / 100) / 10;
const secondsSince = (start: number) => toSeconds(performance.now() - start);

function requireSuccess({ code, stderr }) {
  if (code !== 0) throw new Error(`The run did not succeed:\n${stderr}`);
}

/** Tasks that only write a file, one after another: the median time from one's start to the next's. */
async function timeChain(host): Promise<number> {
  const local = host.runner === 'local' && { planloom: { runners: {} } };
  const repo = projectOn(host, planOf(...idsUpTo(CHAIN).map((id) => task(id))), { ...local });
  const result = await repo.cli(...RUN);
  requireSuccess(result);
  const starts = result.json.tasks.map(({ startedAt }) => Date.parse(startedAt));
  return toSeconds(median(starts.slice(1).map((start, at) => start - starts[at])));
}

/** No task is let go before all are running, so they truly overlap. */
async function timeCrowd(host) {
  const ids = idsUpTo(AT_ONCE);
  const sh = (id) => `${HOLD.replace('0.1', '1')}\necho ${id} > ${id}.txt`;
  const plan = planOf(...ids.map((id) => task(id, { needs: 'none', sh: sh(id) })));
  const repo = projectOn(host, plan, { settings: { slots: AT_ONCE } });
  const start = performance.now();
  const engine = repo.start(...RUN);
  for (const id of ids) await repo.logs(id, 'holding');
  const running = secondsSince(start);
  const containers = await host.containersOf(repo.run());
  await Promise.all(containers.map((name) => host.exec(name, 'touch /tmp/go')));
  requireSuccess(await engine.finished);
  return { [`${AT_ONCE} running, s`]: running, [`${AT_ONCE} landed, s`]: secondsSince(start) };
}

/** Prints each runner's overhead, on the engine and the cluster that are named to the tests. */
export async function benchRunners(): Promise<void> {
  const rows = {};
  for (const [runner, target] of Object.entries(TARGET_SECONDS)) {
    if (lacking(runner)) {
      console.log(`Not measured: ${runner} needs ${lacking(runner)}.`);
      continue;
    }
    const host = target ? await openHost(runner) : { runner, close() {} };
    try {
      rows[runner] = {
        'each task, s': await timeChain(host),
        ...(target && { 'aim, s': target }),
        'load then': Number(loadavg()[0].toFixed(1)),
        ...(target && (await timeCrowd(host))),
      };
    } finally {
      await host.close();
    }
  }
  console.table(rows);
}
