// An export comes from another machine, so it is only data. It is checked whole before anything is
// written, and the run that it makes does nothing until its proposal has been approved here.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import eventsSchema from '../../../../schemas/events.schema.json';
import { messageOf, Refusal } from '../../base/refusal';
import { readBlob } from '../../git/changes';
import type { Git } from '../../git/git';
import { branchRef, deleteRefs, readBranch } from '../../git/refs';
import { openRepository, type Repository } from '../../git/repository';
import { checkOut, registerWorktree, removeWorktree } from '../../git/worktrees';
import { jobLog } from '../../jobs/records';
import { writeConflictReport } from '../conflicts/report';
import { Run } from '../context/run';
import type { Logged } from '../core/events';
import { fold } from '../core/fold';
import { savedRefs, taskBranch } from '../core/names';
import type { RunSpec } from '../core/spec';
import type { RunState } from '../core/state';
import { problemOf } from '../core/task';
import { writeReport } from '../driver/real-effects';
import { whileLocked } from '../driver/take-over';
import { readSettings } from '../proposing/settings';
import { Journal } from '../storage/journal';
import { acquireLock } from '../storage/lock';
import {
  eventsFile,
  jobsFolder,
  makeIgnoredFolder,
  makeStateFolder,
  sharedWorktree,
  stateFolderOf,
  worktreesRoot,
} from '../storage/paths';
import {
  isUnapproved,
  notApproved,
  refuseFromJob,
  RUN_ID,
  UNAPPROVED,
  type StoredRun,
} from '../storage/runs';
import { upgrade } from '../storage/upgrade';
import type { Proposal } from '../view/proposal';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';
import { removeIfEmpty } from '../worktrees/clean-up';
import { markImported } from '../worktrees/imported';
import { EXPORT_FORMAT, EXPORT_REFS, MANIFEST, PLAN_COPY, type Manifest } from './export';
import { proposeWithStoredPlan } from './propose';

/** Where the run will live in this repository. */
interface Place {
  id: string;
  checkout: string;
  folder: string;
  worktrees: string;
}

/** Adds an exported run to the repository. If it refuses, nothing has changed. */
export async function importRun(path: string, file: string): Promise<RunView> {
  const repository = await openRepository(path);
  const { git, checkout } = repository;
  refuseFromJob(stateFolderOf(repository));
  if (!existsSync(file)) throw new Refusal(`${file} does not exist.`);
  const { config, errors } = readSettings(checkout);
  if (errors.length > 0) throw new Refusal(errors);
  const placeOf = (id: string, root = worktreesRoot(repository, config)): Place => {
    return { id, checkout, folder: join(stateFolderOf(repository), id), worktrees: join(root, id) };
  };

  const { id, manifest, state } = await readExport(repository, resolve(file), placeOf).catch(
    (error: unknown) => {
      const advice = /prerequisite/.test(messageOf(error))
        ? 'It builds on commits that this clone lacks. Run `git fetch`, and try again.'
        : 'It is damaged, or it is not an export of this version of Planloom.';
      throw new Refusal(`${file} was not imported. ${advice}\n${messageOf(error)}`);
    },
  );
  if (existsSync(placeOf(id).folder) || existsSync(placeOf(id).worktrees)) {
    throw new Refusal(
      `This repository has run ${id} already. To replace it, first run \`planloom runs gc ${id}\`.`,
    );
  }
  const { branch } = state.spec;
  const present = await readBranch(git, branch);
  if (present && present.sha !== manifest.refs[present.name]) {
    throw new Refusal(
      `The branch ${branch} exists here with other commits. Rename or delete it first.`,
    );
  }

  const lock = acquireLock(await makeStateFolder(repository), { run: id, purpose: 'merge' });
  try {
    makeIgnoredFolder(placeOf(id).worktrees);
    const place = placeOf(id, realpathSync.native(dirname(placeOf(id).worktrees)));
    await install(repository, resolve(file), manifest, place);
  } finally {
    lock.release();
  }
  return viewOfFolder(placeOf(id).folder);
}

/** Unpacks the bundle into a temporary object store, and checks all that it holds. */
async function readExport(
  { git: outer, commonDir }: Repository,
  file: string,
  placeOf: (id: string) => Place,
) {
  const objects = mkdtempSync(join(tmpdir(), 'planloom-import-'));
  const alternate = JSON.stringify(join(commonDir, 'objects'));
  const git = outer.with({
    env: { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternate },
  });
  try {
    const [root = '', ref = ''] = (await git.run(['bundle', 'unbundle', file])).split(' ');
    const id = ref.slice(EXPORT_REFS.length);
    check(ref === EXPORT_REFS + id && RUN_ID.test(id), 'It holds no run.');
    await git.run(['rev-list', '--objects', '--quiet', root, '--not', '--all']);
    const manifest = JSON.parse(
      (await readBlob(git, `${root}:${MANIFEST}`)).toString(),
    ) as Manifest;
    check(manifest.format === EXPORT_FORMAT, 'Its format is unknown.');
    const { Ajv } = await import('ajv');
    const isEvent = new Ajv({ strict: false, meta: false, validateSchema: false }).compile(
      eventsSchema,
    );
    for (const event of manifest.events) {
      check(
        event.runId === id && isEvent(upgrade(event)),
        `Event ${String(event.seq)} is not valid.`,
      );
    }
    const state = fold(eventsAt(placeOf(id), manifest));
    check(state.outcome !== null && !state.merging, 'Its run has not stopped.');
    await checkNames(git, manifest, state);
    return { id, manifest, state };
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
}

function check(holds: boolean, problem: string): void {
  if (!holds) throw new Error(problem);
}

/** Returns the text if it is safe as the name of one file or ref, and throws if it is not. */
function plainName(name: string): string {
  check(/^\w[\w.-]*$/.test(name) && !name.includes('..'), `The name "${name}" is not allowed.`);
  return name;
}

function innerPath(path: string): string {
  const leaves = /^([\\/]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(path);
  check(!leaves, `The path "${path}" leaves the repository.`);
  return path;
}

/** Returns the name if it is a plain name under one of the prefixes, and throws if it is not. */
function under(name: string, ...prefixes: string[]): string {
  const prefix = prefixes.find((each) => name.startsWith(each));
  check(prefix !== undefined, `"${name}" does not belong to the run.`);
  plainName(name.slice(prefix?.length));
  return name;
}

async function checkNames(git: Git, manifest: Manifest, { run, spec }: RunState): Promise<void> {
  for (const branch of [spec.branch, spec.baseBranch ?? 'main']) {
    check(!branch.startsWith('-'), `The branch "${branch}" is not allowed.`);
    await git.run(['check-ref-format', branchRef(branch)]);
  }
  for (const name of Object.keys(manifest.refs)) {
    if (name !== branchRef(spec.branch))
      under(name, branchRef(taskBranch(run, '')), savedRefs(run));
  }
  for (const name of Object.keys(manifest.plans))
    check(PLAN_COPY.test(name), `"${name}" is no plan.`);
  [...Object.keys(manifest.logs), ...Object.keys(manifest.worktrees)].forEach(plainName);
  const commits = Object.values(manifest.worktrees).flatMap(({ head, work }) => [head, work]);
  for (const sha of [...commits, ...Object.values(manifest.refs)]) {
    check(/^[0-9a-f]{40,64}$/.test(sha), `"${sha}" is no commit.`);
    await git.run(['cat-file', '-e', `${sha}^{commit}`]);
  }
}

/** The run's events with this repository's paths. Throws on a name that would reach outside the run. */
function eventsAt(
  { id, checkout, folder, worktrees }: Place,
  { events, plans }: Manifest,
): Logged[] {
  // The other machine may have used either separator.
  const lastName = (path: string) => plainName(path.split(/[\\/]/).at(-1) ?? '');
  const rewrites = new Map<string, (value: string) => string>([
    ['state_path', () => folder],
    ['worktrees_path', () => worktrees],
    ['worktree_path', (path) => join(worktrees, lastName(path))],
    ['conflict_report_path', (path) => join(folder, 'conflicts', lastName(path))],
    ['plan_copy', (name) => (check(Object.hasOwn(plans, name), `It lacks ${name}.`), name)],
    ['job', plainName],
    ['path', innerPath],
    ['ref', (name) => under(name, savedRefs(id))],
  ]);
  const specAt = (spec: RunSpec): RunSpec => {
    for (const { slug } of spec.tasks) plainName(slug);
    const planFile = spec.planPath
      ? join(checkout, innerPath(spec.planPath))
      : resolve('/', spec.planFile);
    return { ...spec, checkout, planFile, configHash: UNAPPROVED };
  };
  return events.map((stored) => {
    const event = upgrade(stored);
    if (event.event === 'task.started') under(event.branch, taskBranch(id, ''));
    const moved = JSON.parse(
      JSON.stringify({ ...event, spec: undefined }),
      (key, value: unknown) => {
        // An agent's session stayed on the other machine, so its next turn gets the whole conversation.
        if (key === 'session') return undefined;
        return (typeof value === 'string' && rewrites.get(key)?.(value)) || value;
      },
    ) as Logged;
    return 'spec' in event ? { ...moved, spec: specAt(event.spec) } : moved;
  });
}

/** Writes the run. If that fails part-way, it removes what it has made. */
async function install(repository: Repository, file: string, manifest: Manifest, place: Place) {
  const { git } = repository;
  const { id, folder, worktrees } = place;
  const events = eventsAt(place, manifest);
  const state = fold(events);
  const existing = new Set(await git.list(['for-each-ref', '--format=%(objectname) %(refname)']));
  const refs = Object.entries(manifest.refs).flatMap(([name, sha]) =>
    existing.has(`${sha} ${name}`) ? [] : { name, sha, checkedOutIn: null },
  );
  const undo: (() => unknown)[] = [
    () => [folder, worktrees].forEach((made) => rmSync(made, { recursive: true, force: true })),
  ];
  try {
    await git.run(['bundle', 'unbundle', file]);
    const input = refs.map(({ name, sha }) => `create ${name} ${sha}\n`).join('');
    await git.run(['update-ref', '--stdin'], { input });
    undo.unshift(() => deleteRefs(git, refs));

    const write = (path: string, text: string) => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    };
    for (const [name, text] of Object.entries(manifest.plans)) write(join(folder, name), text);
    for (const [job, text] of Object.entries(manifest.logs))
      write(jobLog(join(jobsFolder(folder), job)), text);
    write(eventsFile(folder), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    const run = new Run(repository, folder, new Journal(folder, state));
    undo.unshift(() => run.journal.close());

    for (const [name, { head, work }] of Object.entries(manifest.worktrees)) {
      const worktree = join(worktrees, name);
      const branch = taskBranch(id, name);
      const isOnBranch =
        worktree !== sharedWorktree(state) && (manifest.refs[branchRef(branch)] ?? head) === head;
      undo.unshift(() => removeWorktree(repository, worktree));
      await registerWorktree(run.repository, worktree, head);
      const inside = git.at(worktree);
      await checkOut(inside, head, isOnBranch ? branch : null);
      await inside.run(['read-tree', '--reset', '-u', work]);
      await inside.run(['reset', '-q']);
      markImported(run, worktree, head);
    }
    for (const task of state.tasks.values()) {
      const conflict = problemOf(task, 'conflict');
      if (conflict) await writeConflictReport(run, task, conflict);
    }
    if (state.outcome === 'succeeded') removeIfEmpty(state);
    await writeReport(run);
    run.journal.close();
  } catch (error) {
    for (const step of undo) await step();
    throw new Refusal(`${basename(file)} was not imported. ${messageOf(error)}`);
  }
}

/**
 * Has the user approve an imported run before a step that shows no proposal of its own, such as a
 * merge. The run then has this repository's config. It does nothing for any other run.
 */
export async function approveImport(
  stored: StoredRun,
  approve?: (proposal: Proposal) => boolean | Promise<boolean>,
): Promise<void> {
  const { state } = stored;
  if (!isUnapproved(state.spec)) return;
  const proposal = await proposeWithStoredPlan(stored);
  if ((await approve?.(proposal)) !== true) throw notApproved(state);
  const record = ({ journal }: Run) => {
    if (isUnapproved(journal.state.spec))
      journal.record({ event: 'run.reapproved', spec: proposal.spec, plan_copy: state.planCopy });
  };
  await whileLocked(stored, record, { purpose: 'merge' });
}
