import { SECRET_PREFIX } from '../protocol';
import { keeperArgs, ROOT, RUN_LABEL, type KubernetesSettings, type NewContainer } from './host';

export const CONTAINER = 'task';
export const NAME_LABEL = 'planloom.container';

/** The Job that holds one container. It holds no variable's value: those go through `exec`. */
export function jobManifest({ name, run, lifeMs }: NewContainer, settings: KubernetesSettings) {
  const { image, secret, pod = {} } = settings;
  const labels = { [RUN_LABEL]: run, [NAME_LABEL]: name };
  const secretRef = { name: secret };
  const own = {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 2,
    enableServiceLinks: false,
    // The pod's first process then collects the orphans that agents leave.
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
        metadata: { labels },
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
