import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ulid } from 'ulid';
import { Refusal } from '../../base/refusal';
import { formatDuration } from '../../base/words';
import { readHooks, restoreHooks } from '../../git/hooks';
import { copyFiles, ignoredFiles } from '../../git/ignored-files';
import type { Repository } from '../../git/repository';
import { fillSubmodules } from '../../git/submodules';
import { checkOut, registerWorktree, removeWorktree, SCRATCH_PREFIX } from '../../git/worktrees';
import { containersOf } from '../../jobs/runners/container';
import { runnerFor } from '../../jobs/runners/container-runner';
import { release } from '../../jobs/runners/release';
import { logTail, runJob } from '../../jobs/watch';
import type { Config } from '../../plan/config/config';
import { isTestFile } from '../../plan/infer/mentioned-paths';
import { Secrets } from '../context/secrets';
import { ownFolders, worktreesRoot } from '../storage/paths';

export interface Tried {
  name: 'setup' | 'verify';
  command: string;
  /** `blind`: it passes, but also with the worktree's source broken. */
  result: 'passed' | 'failed' | 'blind';
  /** One sentence. */
  message: string;
  /** The end of a failed command's output. */
  output: string;
}

export interface TrialOptions {
  signal?: AbortSignal;
  onStep?: (step: string) => void;
}

/** Runs the config's `setup` and `verify` as a run would, in a worktree of HEAD that is then removed. */
export async function tryCommands(
  repository: Repository,
  { config, include }: { config: Config; include: string[] },
  { signal, onStep }: TrialOptions,
): Promise<Tried[]> {
  const { setup, verify, killGraceMs } = config.planloom;
  if (!setup && !verify) return [];
  const { checkout } = repository;
  const hooks = await readHooks(repository);
  const root = worktreesRoot(repository, config);
  const made = mkdirSync(root, { recursive: true });
  const cwd = realpathSync.native(mkdtempSync(join(root, `${SCRATCH_PREFIX}init-`)));
  const logs = mkdtempSync(join(tmpdir(), 'planloom-init-'));
  const git = repository.git.at(cwd);
  const secrets = new Secrets(() => [cwd, checkout]);
  const timeoutMs = config.concurrency.perSubagentTimeoutMs;
  let included: string[] = [];
  const runner = runnerFor(config, {
    ...{ id: ulid(), folder: logs, repository, checkout },
    included: () => Promise.resolve(included),
  });

  async function attempt(name: Tried['name'], command: string, step: string): Promise<Tried> {
    if (signal?.aborted) throw cancelled();
    const [folder, began] = [join(logs, String(readdirSync(logs).length)), Date.now()];
    const work = { kind: 'command-line', line: command } as const;
    const env = { PLANLOOM_SLOT: '0' };
    const stop = signal ?? new AbortController().signal;
    const site = { cwd, purpose: name, writes: [], signal: stop, onWait: onStep ?? (() => {}) };
    await runner.prepare(site);
    onStep?.(step);
    const limits = { timeoutMs, killGraceMs, capUSD: null };
    const job = { folder, cwd, work, env, secrets: secrets.all(), ...limits };
    const status = await runJob(folder, () => runner.start(job, site), { signal });
    if (signal?.aborted) throw cancelled();
    const end = status.state === 'ended' ? status.end.kind : 'lost';
    const took = formatDuration(Date.now() - began);
    if (end === 'succeeded') {
      return { name, command, result: 'passed', message: `${name} passed in ${took}.`, output: '' };
    }
    const message = end === 'timeout' ? `${name} did not end in ${took}.` : `${name} failed.`;
    return { name, command, result: 'failed', message, output: logTail(folder) };
  }

  try {
    await registerWorktree(repository, cwd, 'HEAD');
    await checkOut(git, 'HEAD');
    included = await ignoredFiles(repository.git, include, ownFolders(repository, config));
    for (const path of included) secrets.learn(join(checkout, path));
    await copyFiles(checkout, cwd, included);
    await fillSubmodules(git, checkout, new Map());
    const tried = setup ? [await attempt('setup', setup, `Running ${setup}`)] : [];
    if (!verify || tried[0]?.result === 'failed') return tried;
    const sound = await attempt('verify', verify, `Running ${verify}`);
    const probes =
      sound.result === 'passed' && breakSource(cwd, await git.list(['ls-files', '-z']));
    const broken =
      probes && (await attempt('verify', verify, 'Checking that broken code fails it'));
    const isBlind = broken && broken.result === 'passed';
    return [...tried, isBlind ? { ...sound, result: 'blind', message: BLIND } : sound];
  } catch (error) {
    throw signal?.aborted ? cancelled() : error;
  } finally {
    await restoreHooks(repository, hooks, cwd);
    await removeWorktree(repository, cwd);
    await release(containersOf(logs));
    rmSync(logs, { recursive: true, force: true, maxRetries: 5 });
    for (let folder = root; made && folder.startsWith(made); folder = dirname(folder)) {
      if (readdirSync(folder).length === 0) rmdirSync(folder);
    }
  }
}

const cancelled = () => new Refusal('The trial was cancelled. Nothing was written.');

const BLIND =
  "verify passes even with the worktree's source broken. It has no test of that source, or it reads the checkout's, through an active virtual environment or a link.";

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|rs|go|rb|java|kt|cs|php|swift|c|cpp)$/;
/** Breaking these would fail `verify` wherever it looks for the source. */
const HARNESS =
  /(^|\/)(\.|scripts\/|(conftest|setup|manage|check|tests?)\.\w+$)|[.-](config|setup)\.\w+$/;

/** Makes each source file one that no compiler accepts. False if there is none. */
function breakSource(worktree: string, tracked: string[]): boolean {
  const files = tracked
    .filter((path) => SOURCE.test(path) && !isTestFile(path) && !HARNESS.test(path))
    .map((path) => join(worktree, path))
    // A link may lead out of the worktree.
    .filter((file) => lstatSync(file, { throwIfNoEntry: false })?.isFile())
    .filter((file) => realpathSync.native(file).startsWith(worktree));
  for (const file of files) writeFileSync(file, '<?php ) broken on purpose (\n');
  return files.length > 0;
}
