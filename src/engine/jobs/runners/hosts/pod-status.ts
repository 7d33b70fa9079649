// Reads what Kubernetes says of a Job and its pod.
import { CONTAINER } from './manifest';

interface Reason {
  reason?: string;
  message?: string;
}

interface ContainerStatus {
  name: string;
  state?: { running?: object; waiting?: Reason; terminated?: Reason };
}

/** A Job or a pod. */
export interface Resource {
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

export interface JobAndPod {
  job?: Resource;
  pod?: Resource;
}

/** Kubernetes would go on trying these for ever. */
const HOPELESS = /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainer|Crash)/;

export const describe = ({ reason, message }: Reason) =>
  [reason, message].filter(Boolean).join(': ');

const conditionOf = (resource: Resource | undefined, type: string, status = 'True') =>
  resource?.status?.conditions?.find((found) => found.type === type && found.status === status);

const stateOf = (pod?: Resource) =>
  pod?.status?.containerStatuses?.find(({ name }) => name === CONTAINER)?.state;

export const isRunning = (pod: Resource) => stateOf(pod)?.running !== undefined;

export const whyUnschedulable = (pod?: Resource) =>
  conditionOf(pod, 'PodScheduled', 'False')?.message;

export function whyUnstartable(pod?: Resource): string | undefined {
  const { initContainerStatuses = [], containerStatuses = [] } = pod?.status ?? {};
  const waiting = [...initContainerStatuses, ...containerStatuses]
    .map(({ state }) => state?.waiting)
    .find((found) => HOPELESS.test(found?.reason ?? ''));
  return waiting && describe(waiting);
}

/** What ended the pod, as the rest of a sentence that begins with it. Null if nothing has. */
export function whatEnded({ job, pod }: JobAndPod): string | null {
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
