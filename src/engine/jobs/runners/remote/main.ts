// Planloom's program in a container. Each `exec` of it answers one request, and any `stop` after it.
import {
  accessSync,
  constants,
  createReadStream,
  existsSync,
  mkdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { programsFor } from '../../../agents/adapters/known';
import { debug } from '../../../base/log';
import { createQueue } from '../../../base/queue';
import { messageOf } from '../../../base/refusal';
import { SHORTEST_SECRET } from '../../../base/secrets';
import { Git } from '../../../git/git';
import type { Repository } from '../../../git/repository';
import { deleteUntracked, removeStaleLocks, unfinishedOperation } from '../../../git/worktrees';
import { isInstalled } from '../../../platform/exec';
import type { JobStatus } from '../../job';
import { startJob } from '../../launch';
import { jobLog, readRecord } from '../../records';
import { stopJob, watchJob } from '../../watch';
import { INSIDE } from '../container';
import {
  HEARTBEAT_MS,
  receive,
  SECRET_PREFIX,
  send,
  type Clone,
  type Files,
  type Reply,
  type Request,
} from '../protocol';
import { isSameWork, WorkTree, type Scope, type Work } from '../work';

const git = new Git(INSIDE.git);
const repository: Repository = {
  checkout: INSIDE.worktree,
  commonDir: INSIDE.git,
  home: INSIDE.git,
  git,
  queue: createQueue(),
};

const workTree = (scope: Scope) => new WorkTree(repository, INSIDE.worktree, scope);

function writeFiles(folder: string, files: Files): void {
  for (const [path, { base64, mode }] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    rmSync(join(folder, path), { force: true });
    writeFileSync(join(folder, path), base64, { encoding: 'base64', mode });
  }
}

/** Makes the container's worktree the same as the engine's. */
async function takeWork(request: Request & { type: 'start' }, pack: Buffer): Promise<void> {
  const { clone, scope, work, spared, included } = request;
  if (clone) await makeClone(clone, work, pack);
  else await git.run(['index-pack', '--stdin'], { input: pack });
  removeStaleLocks(repository, INSIDE.worktree, scope.branch ?? undefined);
  const tree = workTree(scope);
  if (spared) await deleteUntracked(tree.git, spared);
  const current = await tree.read();
  await tree.move(current, work);
  if (clone) await tree.putHead(work, scope.branch);
  writeFiles(INSIDE.worktree, included);
}

async function makeClone({ config, exclude, shallow }: Clone, { head }: Work, pack: Buffer) {
  // A lost connection may have left a partial clone.
  for (const left of [INSIDE.git, INSIDE.worktree]) rmSync(left, { recursive: true, force: true });
  mkdirSync(join(INSIDE.git, 'info'), { recursive: true });
  const format = head.length === 64 ? 'sha256' : 'sha1';
  await git.run(['init', '--quiet', '--bare', `--object-format=${format}`]);
  writeFileSync(join(INSIDE.git, 'info/exclude'), exclude);
  if (shallow) writeFileSync(join(INSIDE.git, 'shallow'), shallow);
  for (const [key, value] of Object.entries(config)) await git.run(['config', key, value]);
  await git.run(['index-pack', '--stdin'], { input: pack });
  await git.run(['worktree', 'add', '--quiet', '--detach', INSIDE.worktree, head]);
}

async function hasUntracked(spared: string[]): Promise<boolean> {
  const query = ['ls-files', '--others', '--directory', '--no-empty-directory'];
  const excludes = spared.map((pattern) => `--exclude=${pattern}`);
  return (await git.at(INSIDE.worktree).run([...query, ...excludes])) !== '';
}

/**
 * Starts a job under its own supervisor, as on the user's machine. A repeated request is ignored.
 */
async function start(request: Request & { type: 'start' }, pack: Buffer): Promise<void> {
  const { job, given, readable } = request;
  if (readRecord(job.folder, 'supervisor')) return;
  const values = Object.values(given);
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (!name.startsWith(SECRET_PREFIX)) continue;
    values.push(value);
    delete process.env[name];
  }
  Object.assign(process.env, given, { HOME: writableHome(given.HOME ?? process.env.HOME) });
  const { work } = job;
  const programs = work.kind === 'agent' ? programsFor(work.agent, work.settings) : [];
  const missing = ['git', ...programs].find((program) => !isInstalled(program));
  if (missing) throw new Error(`Its image has no "${missing}".`);

  await takeWork(request, pack);
  writeFiles(INSIDE.readable, readable);
  const hidden = values.filter((value) => value.length >= SHORTEST_SECRET);
  await startJob({ ...job, secrets: [...(job.secrets ?? []), ...hidden] });
}

/**
 * Returns a writable home folder, where agents keep their sessions. A user that the image does not
 * list has none.
 */
function writableHome(home = INSIDE.home): string {
  try {
    accessSync(home, constants.W_OK);
    return home;
  } catch {
    mkdirSync(INSIDE.home, { recursive: true });
    return INSIDE.home;
  }
}

const NEWS_MS = 200;
const FETCH_MS = 5000;

/** Sends the worktree's state if it has changed, and returns it. */
async function sendWork(scope: Scope, since: Work): Promise<Work> {
  const tree = workTree(scope);
  const work = await tree.read();
  if (isSameWork(work, since)) return since;
  send(process.stdout, { type: 'work', work }, await tree.pack(work, since));
  return work;
}

/**
 * Streams a job's log, progress and work, and returns its final status after they have all been
 * sent.
 */
async function follow(request: Request & { type: 'follow' }): Promise<JobStatus | undefined> {
  const { folder, scope } = request;
  // The start request never arrived, so this worktree is older than the engine's and must not be
  // sent.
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

  // Only the files of an unfinished git operation reach the engine, which would mistake them for
  // finished work.
  const operation = unfinishedOperation(repository, INSIDE.worktree);
  if (!operation || status.state !== 'ended' || status.end.kind !== 'succeeded') return status;
  const message = `The agent left a ${operation} unfinished.`;
  return { ...status, end: { kind: 'failed', cause: 'crash', message } };
}

async function answer(request: Request, body: Buffer): Promise<Reply> {
  switch (request.type) {
    case 'start':
      await start(request, body);
      return { type: 'done' };
    case 'follow':
      return { type: 'done', status: await follow(request) };
    case 'fetch':
      await sendWork(request.scope, request.since);
      return { type: 'done' };
    case 'untracked':
      return { type: 'done', hasUntracked: await hasUntracked(request.spared) };
    case 'stop':
      await stopJob(request.folder);
      return { type: 'alive' };
    case 'find':
      return { type: 'done', missing: request.programs.filter((name) => !isInstalled(name)) };
  }
}

async function main(): Promise<void> {
  process.stdout.on('error', () => process.exit());
  send(process.stdout, { type: 'alive' });
  setInterval(() => send(process.stdout, { type: 'alive' }), HEARTBEAT_MS);
  for await (const [request, body] of receive<Request>(process.stdin)) {
    void answer(request, body)
      .catch((error: unknown): Reply => ({ type: 'error', message: messageOf(error) }))
      .then((reply) => send(process.stdout, reply));
  }
}

// Stdin has closed, so the engine has its answer or is gone. Jobs continue under their supervisors.
void main().finally(() => process.exit());
