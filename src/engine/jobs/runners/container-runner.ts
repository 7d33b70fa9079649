import { randomBytes } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { debug } from '../../base/log';
import type { Git } from '../../git/git';
import { headOf, type Repository } from '../../git/repository';
import { adminFolderOf } from '../../git/worktrees';
import type { Config } from '../../plan/config/config';
import { RunnerError, type Job, type Runner, type Site } from '../job';
import { localRunner } from '../launch';
import { writeRecord } from '../records';
import { stopJob } from '../watch';
import {
  claimWorktree,
  containerFile,
  containersOf,
  hasWorktree,
  INSIDE,
  patternFor,
  saveContainer,
  type Container,
} from './container';
import type { HostSettings } from './hosts/host';
import { hostOf, hostSettings, variablesNamed } from './hosts/hosts';
import { exchange, Gone, install, Unreachable, withReconnects } from './link';
import { fetchWork, folderInside, workTreeOf } from './mirror';
import { send, type Clone, type Files } from './protocol';
import { inUse, isBeingRemoved, isBusy, release } from './release';

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The file at `source`, or all the files below it, to be written at `path`. */
function filesAt(source: string, path: string): Files {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (stats?.isFile())
    return { [path]: { base64: readFileSync(source, 'base64'), mode: stats.mode } };
  const names = stats?.isDirectory() ? readdirSync(source) : [];
  return all(names.map((name) => filesAt(join(source, name), `${path}/${name}`)));
}

const all = (lists: Files[]): Files =>
  Object.fromEntries(lists.flatMap(Object.entries<Files[string]>));

/**
 * Reads the included files from the checkout, because in a worktree an agent could have replaced
 * one with a symlink.
 */
const includedFiles = (checkout: string, paths: string[]) =>
  all(paths.map((path) => filesAt(join(checkout, path), path)));

async function cloneOf(git: Git, commonDir: string, included: Files): Promise<Clone> {
  const [identity, ownRules] = await Promise.all([
    git.run(['var', 'GIT_AUTHOR_IDENT']),
    git.ask(['config', '--path', 'core.excludesFile']),
  ]);
  const [, name = '', email = ''] = /^(.*) <(.*)>/.exec(identity) ?? [];
  const settings = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const rules = [ownRules ?? join(settings, 'git', 'ignore'), join(commonDir, 'info', 'exclude')];
  return {
    config: { 'user.name': name, 'user.email': email, 'gc.auto': '0' },
    exclude: [...rules.map(textOf), ...Object.keys(included).map(patternFor), ''].join('\n'),
    shallow: textOf(join(commonDir, 'shallow')),
  };
}

/** Translates a job to the container's paths, and collects the files that its prompt names. */
function jobInside(job: Job, sent: { given: Record<string, string>; included: Files }) {
  // The engine knows secrets that the container was not given, and must not leak those to it.
  const texts = [
    ...Object.values(sent.given),
    ...Object.values(sent.included).map(({ base64 }) => Buffer.from(base64, 'base64')),
  ];
  const secrets = job.secrets?.filter((secret) => texts.some((text) => text.includes(secret)));
  const inside = { ...job, folder: folderInside(job.folder), cwd: INSIDE.worktree, secrets };
  const { work } = job;
  if (work.kind !== 'agent') return { job: inside, readable: {} };

  const copies = (work.readable ?? []).map((source, at) => ({
    source,
    path: `${at}/${basename(source)}`,
  }));
  const moves = [
    ...copies.map(({ source, path }) => [source, `${INSIDE.readable}/${path}`] as const),
    [job.cwd, INSIDE.worktree] as const,
  ].sort(([a], [b]) => b.length - a.length);
  const moved = (text: string) =>
    moves.reduce((rest, [from, to]) => rest.replaceAll(from, to), text);
  inside.work = {
    ...work,
    prompt: moved(work.prompt),
    resume: work.resume && { ...work.resume, message: moved(work.resume.message) },
    readable: work.readable?.map(moved),
  };
  return { job: inside, readable: all(copies.map(({ source, path }) => filesAt(source, path))) };
}

const HOUR_MS = 3_600_000;
/**
 * How long a container lives past its first job's time limit, so that finished work survives while
 * the user's laptop is closed.
 */
const RETENTION_MS = 24 * HOUR_MS;
/** A container that has been idle for less than this is probably between two jobs. */
const IDLE_MS = 10_000;

export interface RunFacts {
  id: string;
  folder: string;
  repository: Repository;
  checkout: string;
  /** The timeout of a job, with its grace time. */
  longestJobMs: number;
  included(): Promise<string[]>;
}

/** The names of the containers that are waiting for capacity on the host. */
const shortOfRoom = new Set<string>();

/** Runs each worktree's jobs in a container of its own, on a Docker engine or a cluster. */
class ContainerRunner implements Runner {
  /** Resolved once, so that all of this engine's containers go to one place. */
  private pinned: HostSettings | undefined;

  constructor(
    private readonly host: HostSettings,
    private readonly run: RunFacts,
  ) {}

  async prepare(site: Site): Promise<{ isBare: boolean }> {
    const earlier = this.containerFor(site.cwd);
    if (earlier?.job && isBusy(earlier)) await stopJob(earlier.job);
    const current = this.containerFor(site.cwd);
    if (current && (await this.isUsable(current, site))) return { isBare: !current.isSetUp };
    await withReconnects(this.host, site, async () => {
      // This removes the container of an earlier worktree at this path, and any that a lost
      // connection left half created.
      await release(containersOf(this.run.folder).filter(({ cwd }) => cwd === site.cwd));
      site.onWait('Starting a container');
      await this.create(site);
    });
    return { isBare: true };
  }

  async start(job: Job, site: Site): Promise<void> {
    const container = this.containerFor(site.cwd);
    if (!container) throw new RunnerError(`The container for ${site.cwd} has been removed.`);
    await this.startIn(container, job, site).finally(() => inUse.delete(container.name));
  }

  readonly copy: Runner['copy'] = {
    deleteUntracked: (cwd, spared) => {
      const container = this.containerFor(cwd);
      if (container) saveContainer({ ...container, spared });
    },
    hasUntracked: async (cwd, patterns) => {
      const container = this.containerFor(cwd);
      if (!container) return true;
      const spared = [...patterns, ...(await this.run.included()).map(patternFor)];
      return exchange(container, { begin: (input) => send(input, { type: 'untracked', spared }) })
        .then(({ hasUntracked = true }) => hasUntracked)
        .catch((error: unknown) => error instanceof Gone || Promise.reject(error as Error));
    },
  };

  private async startIn(container: Container, job: Job, { cwd, purpose, writes, signal }: Site) {
    const { repository, checkout } = this.run;
    const git = repository.git.at(cwd);
    const scope = { branch: (await headOf(git))?.branch ?? null, writes };
    const tree = workTreeOf(container, scope);
    const known = container.synced?.work ?? null;
    const included = includedFiles(checkout, await this.run.included());
    const [work, clone] = await Promise.all([
      tree.read(),
      known ? null : cloneOf(git, repository.commonDir, included),
    ]);
    const pack = await tree.pack(work, known);
    const given = variablesNamed(this.host.env ?? []);
    const request = {
      ...jobInside(job, { given, included }),
      given,
      spared: container.spared,
      included: clone || container.spared || purpose === 'setup' ? included : {},
      clone,
      scope,
      work,
    };
    signal.throwIfAborted();

    // The records are written first, so that a crash can never leave a running job without them.
    mkdirSync(job.folder, { recursive: true });
    const { runner } = this.host;
    const node = container.placement?.node ?? null;
    writeRecord(job.folder, 'remote', { runner, container: container.file, node, purpose });
    saveContainer({ ...container, job: job.folder, synced: { scope, work }, spared: undefined });
    if (request.job.work.kind === 'agent') {
      writeFileSync(join(job.folder, 'prompt.md'), request.job.work.prompt);
    }
    try {
      await exchange(container, {
        begin: (input) => send(input, { type: 'start', ...request }, pack),
      });
    } catch (error) {
      // The job's watcher will find that the container is gone, and report it.
      if (error instanceof Gone) return;
      if (error instanceof Unreachable) throw error;
      // The container's state is now unknown, so it is abandoned. `prepare` has already fetched its
      // work.
      saveContainer({ ...container, placement: null });
      rmSync(job.folder, { recursive: true });
      throw error;
    }
  }

  private containerFor(cwd: string): Container | undefined {
    return containersOf(this.run.folder).find((found) => found.cwd === cwd && hasWorktree(found));
  }

  private async isUsable(container: Container, { signal }: Site): Promise<boolean> {
    const settingsOf = (host: HostSettings) =>
      JSON.stringify({ ...host, clientEnv: undefined, contextNamespace: undefined });
    const lasts = container.expires > Date.now() + this.run.longestJobMs + HOUR_MS;
    const isCurrent = settingsOf(container.host) === settingsOf(this.host);
    if (!lasts || !isCurrent || isBeingRemoved(container)) return false;
    inUse.add(container.name);
    try {
      await fetchWork(container, signal);
      return true;
    } catch (error) {
      inUse.delete(container.name);
      if (error instanceof Gone) return false;
      throw error;
    }
  }

  private async create({ cwd, signal, onWait }: Site): Promise<void> {
    const { id, folder, repository, longestJobMs } = this.run;
    const words = `${id.slice(-8)}-${basename(cwd).slice(0, 24)}-${randomBytes(3).toString('hex')}`;
    const name = `planloom-${words.toLowerCase().replace(/[^a-z\d]+/g, '-')}`;
    const admin = adminFolderOf(repository, cwd);
    if (!admin) throw new Error(`${cwd} is not a worktree.`);
    const host = (this.pinned ??= await hostOf(this.host).pin());
    const lifeMs = longestJobMs + RETENTION_MS;
    const container: Container = {
      ...{ name, file: containerFile(folder, name), host },
      ...{ cwd, admin, commonDir: repository.commonDir, expires: Date.now() + lifeMs },
      ...{ placement: null, synced: null, isSetUp: false, job: null },
    };
    claimWorktree(container);
    saveContainer(container);
    inUse.add(name);
    try {
      const makeRoom = () => this.makeRoom(name);
      const waiting = { signal, onWait, makeRoom };
      container.placement = await hostOf(host).create({ name, run: id, lifeMs }, waiting);
      shortOfRoom.delete(name);
      await install(container, signal);
      saveContainer(container);
    } catch (error) {
      await release([container]).catch((failure: unknown) => debug(`${name} stays`, failure));
      for (const names of [shortOfRoom, inUse]) names.delete(name);
      throw error;
    }
  }

  /**
   * Frees capacity by removing an idle container. Its worktree gets a new one when it needs one.
   */
  private async makeRoom(name: string): Promise<boolean> {
    shortOfRoom.add(name);
    const holders = containersOf(this.run.folder).filter((other) => !shortOfRoom.has(other.name));
    const idle = holders.find(
      (other) => !inUse.has(other.name) && !isBusy(other) && lastUse(other) < Date.now() - IDLE_MS,
    );
    if (idle && !holders.some(isBeingRemoved)) await release([idle]);
    return holders.length > 0;
  }
}

const lastUse = ({ job, file }: Container) =>
  statSync(job ?? file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function runnerFor(config: Config, facts: Omit<RunFacts, 'longestJobMs'>): Runner {
  const host = hostSettings(config);
  const longestJobMs = config.concurrency.perSubagentTimeoutMs + config.planloom.killGraceMs;
  return host ? new ContainerRunner(host, { ...facts, longestJobMs }) : localRunner;
}
