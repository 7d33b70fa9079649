import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../base/refusal';
import { listOf } from '../../../base/words';
import { RunnerError } from '../../runner';
import { callClient, RUN_LABEL, type Host, type HostSettings, type Waiting } from './host';
import { CONTAINER, jobManifest, NAME_LABEL } from './manifest';
import {
  describe,
  isRunning,
  whatEnded,
  whyUnschedulable,
  whyUnstartable,
  type JobAndPod,
  type Resource,
} from './pod-status';

/** The same as examples/runners/role.yaml grants. */
const PERMISSIONS = [
  ...['create', 'get', 'list', 'watch', 'delete'].map((verb) => [verb, 'jobs.batch']),
  ...['get', 'list'].map((verb) => [verb, 'pods']),
  ['create', 'pods', '--subresource=exec'],
  ['list', 'events'],
];

const POLL_MS = 300;
const EVENTS_EVERY_MS = 3000;
/** How long an obstacle may last that the cluster could lift by itself. */
const PATIENCE_MS = 8000;
/** The same once the run has given room back: a Job retries a refused pod about once a minute. */
const RETRY_PATIENCE_MS = 90_000;
/** For a new node to join, and a large image to be pulled. */
const LONGEST_START_MS = 10 * 60_000;

/** The containers of a run that are starting share each look at the cluster. */
const looks = new Map<string, Promise<Resource[]>>();

export function kubernetesHost(settings: HostSettings & { runner: 'kubernetes' }): Host {
  const { context, namespace, image } = settings;
  const client = ['kubectl', `--context=${context}`];
  if (namespace) client.push(`--namespace=${namespace}`);
  const kubectl = (args: string[], failure: string, input?: string) =>
    callClient([...client, '--request-timeout=20s', ...args], settings, failure, { input });
  const unreachable = `The cluster of context ${context} cannot be used`;
  const list = async <Item>(...args: string[]) =>
    (JSON.parse(await kubectl(['get', ...args, '-o', 'json'], unreachable)) as { items: Item[] })
      .items;
  const labelled = (label: string) => list<Resource>('jobs.batch,pods', `--selector=${label}`);
  const pick = (resources: Resource[], name: string): JobAndPod => {
    const own = resources.filter(({ metadata }) => metadata.labels?.[NAME_LABEL] === name);
    const [job, pod] = ['Job', 'Pod'].map((kind) => own.find((found) => found.kind === kind));
    return { job, pod };
  };

  /** The list is asked for after this call, so it holds any Job that was made before. */
  function nextLook(run: string): Promise<Resource[]> {
    const look =
      looks.get(run) ??
      sleep(POLL_MS).then(() => {
        looks.delete(run);
        return labelled(`${RUN_LABEL}=${run}`);
      });
    looks.set(run, look);
    return look;
  }

  async function awaitPod(name: string, run: string, waiting: Waiting) {
    const fail = (why: string) => new RunnerError(`A pod of ${image} ${why}`);
    let [startBy, giveUpAt] = [Date.now() + LONGEST_START_MS, Infinity];
    let [events, eventsAt] = [
      [] as { type: string; reason: string; message: string }[],
      Date.now(),
    ];
    for (;;) {
      waiting.signal.throwIfAborted();
      const found = pick(await nextLook(run), name);
      const { pod } = found;
      const ended = whatEnded(found);
      if (ended) throw fail(`${ended} before it could be used.`);
      if (pod && isRunning(pod)) {
        return { target: pod.metadata.name, node: pod.spec.nodeName ?? null };
      }
      const unstartable = whyUnstartable(pod);
      if (unstartable) throw fail(`cannot start: ${unstartable}`);

      if (Date.now() > eventsAt + EVENTS_EVERY_MS) {
        const about = `--field-selector=involvedObject.name=${pod?.metadata.name ?? name}`;
        [events, eventsAt] = [await list('events', about), Date.now()];
      }
      const latest = (reason: string) => events.findLast((event) => event.reason === reason);
      const obstacle = pod
        ? !latest('TriggeredScaleUp') && (whyUnschedulable(pod) ?? latest('FailedMount')?.message)
        : latest('FailedCreate')?.message;
      const last = events.at(-1);
      const status = obstacle || (last ? describe(last) : 'it is pending');
      if (obstacle || last) waiting.onWait(`Waiting for a pod: ${status}`);

      const isShortage = obstacle && /exceeded quota|Insufficient|Too many pods/.test(obstacle);
      if (isShortage && (await waiting.makeRoom())) {
        [startBy, giveUpAt] = [Date.now() + LONGEST_START_MS, Date.now() + RETRY_PATIENCE_MS];
      } else if (!obstacle) giveUpAt = Infinity;
      else if (giveUpAt === Infinity) giveUpAt = Date.now() + PATIENCE_MS;
      if (Date.now() > Math.min(giveUpAt, startBy)) throw fail(`cannot start: ${status}`);
    }
  }

  return {
    async check() {
      const isDenied = ([verb = '', ...what]: string[]) =>
        kubectl(['auth', 'can-i', verb, ...what], unreachable).then(
          () => false,
          (error: unknown) => {
            // It prints "no", and fails.
            if (/^no\b(?! such)/.test(messageOf(error).slice(unreachable.length + 2))) return true;
            throw error;
          },
        );
      const answers = await Promise.all(PERMISSIONS.map(isDenied));
      const denied = PERMISSIONS.filter((_, at) => answers[at]).map((words) =>
        words.join(' ').replace(' --subresource=', '/'),
      );
      if (denied.length === 0) return;
      const where = namespace ? `namespace ${namespace}` : 'its namespace';
      throw new RunnerError(`Context ${context} may not ${listOf(denied, 'or')} in ${where}.`);
    },

    async create(container, waiting) {
      const manifest = JSON.stringify(jobManifest(container, settings));
      const create = ['create', '--filename=-'];
      await kubectl(create, `Context ${context} could not create a Job`, manifest);
      return awaitPod(container.name, container.run, waiting);
    },

    exec: (target, argv, options) => [
      ...[...client, 'exec', options?.tty ? '-it' : '-i', target],
      ...[`--container=${CONTAINER}`, '--', ...argv],
    ],

    async whyGone(name) {
      const ended = whatEnded(pick(await labelled(`${NAME_LABEL}=${name}`), name));
      return ended && `The pod of Job ${name} ${ended}.`;
    },

    async remove(names) {
      const args = ['delete', 'jobs.batch', ...names, '--ignore-not-found', '--cascade=foreground'];
      await callClient([...client, ...args], settings, `Context ${context} could not delete a Job`);
    },
  };
}
