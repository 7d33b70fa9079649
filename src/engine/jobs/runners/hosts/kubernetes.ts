import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../base/refusal';
import { listOf } from '../../../base/words';
import { withFullPath } from '../../../platform/exec';
import { RunnerError } from '../../job';
import { SECRET_PREFIX } from '../protocol';
import {
  callClient,
  keeperArgs,
  ROOT,
  RUN_LABEL,
  type Host,
  type HostSettings,
  type KubernetesSettings,
  type NewContainer,
  type Waiting,
} from './host';

const CONTAINER = 'task';
const NAME_LABEL = 'planloom.container';

/**
 * The manifest of the Job for one container. It contains no environment values, which are sent
 * through `exec`.
 */
export function jobManifest({ name, run, lifeMs }: NewContainer, settings: KubernetesSettings) {
  const { image, secret, annotations, pod = {} } = settings;
  const labels = { [RUN_LABEL]: run, [NAME_LABEL]: name };
  const secretRef = { name: secret };
  const own = {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 2,
    enableServiceLinks: false,
    // The pod's first process then reaps the orphans that agents leave.
    shareProcessNamespace: true,
    volumes: [{ name: 'planloom', emptyDir: {} }],
    containers: [
      {
        name: CONTAINER,
        image,
        command: ['node', ...keeperArgs(lifeMs)],
        volumeMounts: [{ name: 'planloom', mountPath: ROOT }],
        envFrom: secret ? [{ secretRef }, { secretRef, prefix: SECRET_PREFIX }] : [],
      },
    ],
  };
  const disrupted = { action: 'FailJob', onPodConditions: [{ type: 'DisruptionTarget' }] };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      // A second pod would have none of the first one's files.
      backoffLimit: 0,
      // This rule changes nothing but the Job's message, which outlasts an evicted pod.
      podFailurePolicy: { rules: [disrupted] },
      activeDeadlineSeconds: Math.ceil(lifeMs / 1000),
      ttlSecondsAfterFinished: 3600,
      template: {
        metadata: { labels, annotations },
        spec: { ...(merge(own, pod) as object), automountServiceAccountToken: false },
      },
    },
  };
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Maps merge by key, and lists by `name`. A container with no name is the task's. */
function merge(own: unknown, theirs: unknown, key = ''): unknown {
  if (isMap(own) && isMap(theirs)) {
    const merged = Object.entries(theirs).map(([at, value]) => [at, merge(own[at], value, at)]);
    return { ...own, ...(Object.fromEntries(merged) as object) };
  }
  if (!Array.isArray(own) || !Array.isArray(theirs) || !theirs.every(isMap)) return theirs;
  const items = [...(own as unknown[])];
  for (const item of theirs) {
    const name = item.name ?? (key === 'containers' ? CONTAINER : null);
    const at = items.findIndex((other) => isMap(other) && other.name === name);
    if (at < 0) items.push(item);
    else items[at] = merge(items[at], item);
  }
  return items;
}

interface Reason {
  reason?: string;
  message?: string;
}

interface ContainerStatus {
  name: string;
  state?: { running?: object; waiting?: Reason; terminated?: Reason };
}

/** A Job or a pod. */
interface Resource {
  kind: string;
  metadata: { name: string; labels?: Record<string, string>; deletionTimestamp?: string };
  spec: { nodeName?: string };
  status?: Reason & {
    phase?: string;
    conditions?: (Reason & { type: string; status: string })[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

interface JobAndPod {
  job?: Resource;
  pod?: Resource;
}

/** Reasons for waiting that will not go away, although Kubernetes would retry forever. */
const FATAL_REASON = /^(ErrImageNeverPull|InvalidImageName|CreateContainer|RunContainer|Crash)/;
/** The kubelet retries a failed pull, which helps unless the registry has refused it like this. */
const FATAL_PULL =
  /not found|manifest unknown|does not exist|unauthorized|denied|forbidden|no match for platform/i;

const isFatal = ({ reason = '', message = '' }: Reason = {}) =>
  FATAL_REASON.test(reason) || (/ImagePull/.test(reason) && FATAL_PULL.test(message));

const describe = ({ reason, message }: Reason) => [reason, message].filter(Boolean).join(': ');

const conditionOf = (resource: Resource | undefined, type: string, status = 'True') =>
  resource?.status?.conditions?.find((found) => found.type === type && found.status === status);

const stateOf = (pod?: Resource) =>
  pod?.status?.containerStatuses?.find(({ name }) => name === CONTAINER)?.state;

const isRunning = (pod: Resource) => stateOf(pod)?.running !== undefined;

const whyUnschedulable = (pod?: Resource) => conditionOf(pod, 'PodScheduled', 'False')?.message;

function whyUnstartable(pod?: Resource): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod?.status ?? {};
  const waiting = [...initContainerStatuses, ...containerStatuses]
    .map(({ state }) => state?.waiting)
    .find(isFatal);
  return waiting && describe(waiting);
}

/** Describes what ended the pod, completing the sentence "The pod …". Null if it has not ended. */
function whatEnded({ job, pod }: JobAndPod): string | null {
  const failure = conditionOf(job, 'FailureTarget') ?? conditionOf(job, 'Failed');
  const disruption = conditionOf(pod, 'DisruptionTarget');
  if (disruption) return `was evicted (${describe(disruption)})`;
  if (pod?.status?.reason === 'Evicted') return `was evicted (${pod.status.message})`;
  if (failure?.reason === 'PodFailurePolicy') return 'was evicted';
  if (failure?.reason === 'DeadlineExceeded') return "reached its Job's deadline";
  if (!job || job.metadata.deletionTimestamp) return 'was deleted, with its Job';
  if (pod ? pod.metadata.deletionTimestamp : failure) return 'was deleted';
  const ended = stateOf(pod)?.terminated ?? (pod?.status?.phase === 'Failed' && pod.status);
  return ended ? `has ended (${describe(ended)})` : null;
}

/** The same as examples/runners/role.yaml grants. */
const PERMISSIONS = [
  ...['create', 'get', 'list', 'watch', 'delete'].map((verb) => [verb, 'jobs.batch']),
  ...['get', 'list'].map((verb) => [verb, 'pods']),
  ['create', 'pods', '--subresource=exec'],
  ['list', 'events'],
];

const POLL_MS = 300;
const EVENTS_EVERY_MS = 3000;
/** How long to wait for an obstacle that the cluster might remove by itself. */
const PATIENCE_MS = 8000;
/** How long an autoscaler has to notice a pod that fits no node. Those in common use take 10 s. */
const SCALE_UP_PATIENCE_MS = 30_000;
/** The events with which Cluster Autoscaler and Karpenter announce a new node for a pod. */
const SCALE_UP_EVENTS = ['TriggeredScaleUp', 'Nominated'];
/**
 * How long to wait after the run has freed capacity. A Job retries a refused pod about once a
 * minute.
 */
const RETRY_PATIENCE_MS = 90_000;
/** Allows time for a new node to join and for a large image to be pulled. */
const LONGEST_START_MS = 10 * 60_000;

/** The pending poll of the cluster for each run, shared by all of its starting containers. */
const polls = new Map<string, Promise<Resource[]>>();

export function kubernetesHost(settings: HostSettings & { runner: 'kubernetes' }): Host {
  const { context, image, namespace = settings.contextNamespace } = settings;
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

  /**
   * Lists the run's resources. The request is made after this call, so it includes any Job created
   * before.
   */
  function nextPoll(run: string): Promise<Resource[]> {
    const poll =
      polls.get(run) ??
      sleep(POLL_MS).then(() => {
        polls.delete(run);
        return labelled(`${RUN_LABEL}=${run}`);
      });
    polls.set(run, poll);
    return poll;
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
      const found = pick(await nextPoll(run), name);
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
      const unschedulable = whyUnschedulable(pod);
      const obstacle = pod
        ? !SCALE_UP_EVENTS.some(latest) && (unschedulable ?? latest('FailedMount')?.message)
        : latest('FailedCreate')?.message;
      const last = events.at(-1);
      const status = obstacle || (last ? describe(last) : 'it is pending');
      if (obstacle || last) waiting.onWait(`Waiting for a pod: ${status}`);

      const isShortage = obstacle && /exceeded quota|Insufficient|Too many pods/.test(obstacle);
      if (isShortage && (await waiting.makeRoom())) {
        [startBy, giveUpAt] = [Date.now() + LONGEST_START_MS, Date.now() + RETRY_PATIENCE_MS];
      } else if (!obstacle) giveUpAt = Infinity;
      else if (giveUpAt === Infinity) {
        giveUpAt = Date.now() + (unschedulable ? SCALE_UP_PATIENCE_MS : PATIENCE_MS);
      }
      if (Date.now() > Math.min(giveUpAt, startBy)) throw fail(`cannot start: ${status}`);
    }
  }

  return {
    async check() {
      const isDenied = ([verb = '', ...what]: string[]) =>
        kubectl(['auth', 'can-i', verb, ...what], unreachable).then(
          () => false,
          (error: unknown) => {
            // On a denial, `kubectl auth can-i` prints "no" and exits with an error.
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

    async pin() {
      if (namespace) return settings;
      const view = [
        'config',
        'view',
        '--minify',
        '--output=jsonpath={.contexts[0].context.namespace}',
      ];
      return { ...settings, contextNamespace: (await kubectl(view, unreachable)) || 'default' };
    },

    async create(container, waiting) {
      const manifest = JSON.stringify(jobManifest(container, settings));
      const create = ['create', '--filename=-'];
      await kubectl(create, `Context ${context} could not create a Job`, manifest);
      return awaitPod(container.name, container.run, waiting);
    },

    exec: (target, argv, options) =>
      withFullPath([
        ...[...client, 'exec', options?.tty ? '-it' : '-i', target],
        ...[`--container=${CONTAINER}`, '--', ...argv],
      ]),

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
