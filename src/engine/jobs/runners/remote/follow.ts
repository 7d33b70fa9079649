import { createReadStream, existsSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { debug } from '../../../base/log';
import { unfinishedOperation } from '../../../git/worktrees';
import type { JobStatus } from '../../job';
import { jobLog, readRecord } from '../../records';
import { watchJob } from '../../watch';
import { INSIDE } from '../layout';
import { send, type Request, type Scope } from '../protocol';
import { isSameWork, type Work } from '../work';
import { repository, workTree } from './clone';

const NEWS_MS = 200;
const FETCH_MS = 5000;

/** Sends the worktree's state if it has changed, and gives it. */
export async function sendWork(scope: Scope, since: Work): Promise<Work> {
  const tree = workTree(scope);
  const work = await tree.read();
  if (isSameWork(work, since)) return since;
  send(process.stdout, { type: 'work', work }, await tree.pack(work, since));
  return work;
}

/** Sends a job's log, progress and work as they grow, and gives its end after the last of them. */
export async function follow(
  request: Request & { type: 'follow' },
): Promise<JobStatus | undefined> {
  const { folder, scope } = request;
  // The order never came, so the worktree is older than the engine's, and must not be sent.
  if (!readRecord(folder, 'supervisor')) return undefined;
  let { logBytes, since } = request;
  let told = '';
  const sendNews = async () => {
    const log = jobLog(folder);
    const more = existsSync(log) && (await buffer(createReadStream(log, { start: logBytes })));
    if (more && more.length > 0) {
      send(process.stdout, { type: 'log' }, more);
      logBytes += more.length;
    }
    const progress = readRecord(folder, 'progress');
    if (!progress || JSON.stringify(progress) === told) return;
    told = JSON.stringify(progress);
    send(process.stdout, { type: 'progress', progress });
  };

  const ended = new AbortController();
  const repeat = async (delayMs: number, step: () => Promise<unknown>) => {
    for (let wait = delayMs; await sleep(wait, true, ended).catch(() => false);) {
      const began = performance.now();
      // The agent may be in the middle of a git command. The last step, below, must succeed.
      await step().catch((error: unknown) => debug('A step is left for the next round', error));
      wait = Math.max(delayMs, 4 * (performance.now() - began));
    }
  };
  await sendNews();
  const [status] = await Promise.all([
    watchJob(folder, () => {}).finally(() => ended.abort()),
    repeat(NEWS_MS, sendNews),
    repeat(FETCH_MS, async () => (since = await sendWork(scope, since))),
  ]);
  await sendNews();
  await sendWork(scope, since);

  // Only the files of such an operation reach the engine, which would take them for finished work.
  const operation = unfinishedOperation(repository, INSIDE.worktree);
  if (!operation || status.state !== 'ended' || status.end.kind !== 'succeeded') return status;
  const message = `The agent left a ${operation} unfinished.`;
  return { ...status, end: { kind: 'failed', cause: 'crash', message } };
}
