import { rmSync } from 'node:fs';
import { unique } from '../../base/collections';
import { readRecord } from '../records';
import { readJob, stopJob } from '../watch';
import { hasWorktree, readContainer, type Container } from './container';
import { hostOf } from './hosts/hosts';
import { Gone } from './link';
import { fetchWork } from './mirror';

/** The removals in progress, by the record's path. A second request waits for the first. */
const removals = new Map<string, Promise<void>>();

/** The names of the containers that are starting, or about to get a job. */
export const inUse = new Set<string>();

export const isBeingRemoved = ({ file }: Container) => removals.has(file);

export const isBusy = ({ job }: Container) => job !== null && readJob(job).state === 'running';

/** Removes containers, each only after its work has been fetched. One that cannot be reached stays. */
export async function release(containers: Container[]): Promise<void> {
  const going = containers.filter((container) => !isBeingRemoved(container));
  const removal = remove(going).finally(() => going.forEach(({ file }) => removals.delete(file)));
  for (const { file } of going) removals.set(file, removal);
  await Promise.all([removal, ...containers.flatMap(({ file }) => removals.get(file) ?? [])]);
}

async function remove(containers: Container[]): Promise<void> {
  const fetched = await Promise.allSettled(containers.map(fetchLast));
  const done = containers.filter((_, at) => fetched[at]?.status === 'fulfilled');
  for (const key of unique(done.map(({ host }) => JSON.stringify(host)))) {
    const group = done.filter(({ host }) => JSON.stringify(host) === key);
    await hostOf(JSON.parse(key) as Container['host']).remove(group.map(({ name }) => name));
    for (const container of group) {
      rmSync(container.file, { force: true });
      // Stopping the job records its outcome.
      if (container.job && isBusy(container)) await stopJob(container.job);
    }
  }
  const failure = fetched.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}

/**
 * Stops the container's job, if one is running, and fetches any work that is not yet in the local
 * worktree.
 */
export async function fetchLast(recorded: Container): Promise<void> {
  // A worktree is removed only once its work has landed or been saved.
  if (!hasWorktree(recorded)) return;
  if (recorded.job && isBusy(recorded)) await stopJob(recorded.job);
  const container = readContainer(recorded.file);
  if (!container?.synced) return;
  const purpose = container.job && readRecord(container.job, 'remote')?.purpose;
  if (purpose === 'review' || purpose === 'verify') return;
  await fetchWork(container).catch((error: unknown) => {
    if (!(error instanceof Gone)) throw error;
  });
}
