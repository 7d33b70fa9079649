// An export is a git bundle of one commit. Its tree holds `run.json`, and its parents are the
// commits that the run needs, so git's own checksums cover all of it.
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { unique } from '../../base/collections';
import { Refusal } from '../../base/refusal';
import { writeBlob } from '../../git/changes';
import { branchRef, isPushed, listRefs, readBranch } from '../../git/refs';
import { commitTree } from '../../git/trees';
import { adminFolderOf, entriesOf, unfinishedOperation } from '../../git/worktrees';
import { jobLog } from '../../jobs/records';
import type { Run } from '../context/run';
import { savedRefs, taskBranch } from '../core/names';
import { everyTaskEver } from '../core/state';
import { whileLocked } from '../driver/take-over';
import { readLog } from '../storage/log';
import { eventsFile, jobsFolder, ownWorktree, sharedWorktree } from '../storage/paths';
import { findRun } from '../storage/runs';
import type { Stored } from '../storage/upgrade';
import { historySearch, maskCredentials } from '../worktrees/leaks';
import { saveTaskWork, workIn } from '../worktrees/save';

export const EXPORT_FORMAT = 1;
export const EXPORT_REFS = 'refs/planloom/export/';
export const MANIFEST = 'run.json';
export const PLAN_COPY = /^plan[\w-]*\.md$/;
/** The end of each job's log is enough to see how it ended. */
const LOG_CHARACTERS = 1_000_000;

export interface Manifest {
  format: number;
  events: Stored[];
  /** The approved plans by file name, and the jobs' logs by job. */
  plans: Record<string, string>;
  logs: Record<string, string>;
  /** The commit of the run's branch, of each task's branch, and of each saved piece of work. */
  refs: Record<string, string>;
  /** By folder name: the worktree's HEAD, and a commit on top of that with its uncommitted work. */
  worktrees: Record<string, { head: string; work: string }>;
}

export interface Exported {
  run: string;
  file: string;
  /** The refs whose history was left out, because it holds an included file or a credential. */
  leftOut: string[];
  /** The files of the worktrees that were exported with a credential masked. */
  masked: string[];
}

/** Writes a run that has stopped to a file, with all of its work. The run itself stays usable. */
export async function exportRun(
  path: string,
  runId: string | undefined,
  file: string,
): Promise<Exported> {
  const stored = await findRun(path, runId);
  requireStopped(stored.state);
  const write = async (run: Run) => {
    requireStopped(run.state);
    return { run: run.id, file: resolve(file), ...(await writeExport(run, resolve(file))) };
  };
  return whileLocked(stored, write, { purpose: 'merge' });
}

function requireStopped({ run, outcome, merging }: Run['state']): void {
  if (!outcome) {
    throw new Refusal(
      `Run ${run} has not stopped. Wait for it, or halt it with \`planloom runs cancel ${run}\`.`,
    );
  }
  if (merging) throw new Refusal(`Run ${run} is being merged. Finish that merge first.`);
}

async function writeExport(run: Run, file: string) {
  const { git, state, folder } = run;
  const copied = [...state.setUps.values()].flatMap(({ included }) => included);
  const included = unique([...(await run.includedFiles()), ...copied]);
  const tip = (await readBranch(git, state.spec.branch))?.sha ?? state.tipSha;
  const credentialIn = historySearch(run, tip);
  const holdsSecret = async (commits: string[]) =>
    (await changesAnyOf(run, commits, included)) || (await credentialIn(commits)) !== null;

  const { worktrees, masked } = await snapshotWorktrees(run, holdsSecret);
  // A credential in a file's name cannot be masked.
  for (const [name, { work }] of Object.entries(worktrees)) {
    const found = await credentialIn([work]);
    if (!found) continue;
    throw new Refusal(
      `The work in ${join(state.worktreesPath, name)} holds the value of ${found}. Take it out, and export again.`,
    );
  }
  const own = await listRefs(git, branchRef(taskBranch(run.id, '')), savedRefs(run.id));
  const refs = new Map(own.map(({ name, sha }) => [name, sha])).set(
    branchRef(state.spec.branch),
    tip,
  );
  // What `setup` built stays behind, since it runs again in the other clone.
  const log = JSON.stringify(readLog(eventsFile(folder)), (key, value: unknown) =>
    key === 'trees' ? null : value,
  );
  const objects = await objectsNamedIn(run, log);
  const named = objects.flatMap(({ sha, type }) => (type === 'commit' ? sha : []));
  const commits = new Set([
    ...named,
    ...refs.values(),
    ...Object.values(worktrees).map(({ work }) => work),
  ]);
  if (await holdsSecret([...commits])) {
    for (const sha of commits) if (await holdsSecret([sha])) commits.delete(sha);
  }
  if (
    ![tip, ...Object.values(worktrees).map(({ work }) => work)].every((sha) => commits.has(sha))
  ) {
    throw new Refusal("The run's work holds one of the included files, which are never exported.");
  }

  const read = (path: string) => readFileSync(path, 'utf8');
  const manifest: Manifest = {
    format: EXPORT_FORMAT,
    events: JSON.parse(log, (_, value: unknown) =>
      typeof value === 'string' ? run.secrets.hideCredentials(value) : value,
    ) as Stored[],
    plans: Object.fromEntries(
      entriesOf(folder).flatMap((name) =>
        PLAN_COPY.test(name) ? [[name, read(join(folder, name))]] : [],
      ),
    ),
    logs: Object.fromEntries(
      entriesOf(jobsFolder(folder)).flatMap((job) => {
        const path = jobLog(join(jobsFolder(folder), job));
        return existsSync(path) ? [[job, run.secrets.hide(read(path)).slice(-LOG_CHARACTERS)]] : [];
      }),
    ),
    refs: Object.fromEntries([...refs].filter(([, sha]) => commits.has(sha))),
    worktrees,
  };
  const blobs = objects.flatMap(({ sha, type }) => (type === 'blob' ? sha : []));
  const root = await commitOf(run, manifest, [...commits], blobs);
  await writeBundle(run, root, file);
  return { leftOut: [...refs].flatMap(([name, sha]) => (commits.has(sha) ? [] : name)), masked };
}

/** Whether a commit of the run, in the history of these, changes one of the paths. */
async function changesAnyOf({ git, state }: Run, commits: string[], paths: string[]) {
  if (paths.length === 0) return false;
  const input = [...commits, `^${state.spec.baseSha}`, '--', ...paths, ''].join('\n');
  const env = { GIT_LITERAL_PATHSPECS: '1' };
  return (await git.run(['rev-list', '-1', '--full-history', '--stdin'], { input, env })) !== '';
}

async function snapshotWorktrees(run: Run, holdsSecret: (commits: string[]) => Promise<boolean>) {
  const { git, state, repository } = run;
  const tasks = everyTaskEver(state).filter(({ attempt }) => attempt > 0);
  const owners = new Map(tasks.toReversed().map((task) => [ownWorktree(state, task), task]));
  const worktrees: Manifest['worktrees'] = {};
  const masked: string[] = [];
  for (const folder of [...owners.keys(), sharedWorktree(state)]) {
    if (!entriesOf(folder).some((name) => name !== '.git')) continue;
    const task = owners.get(folder);
    const base = task?.started?.base_sha ?? state.tipSha;
    const branch = task && (await readBranch(git, taskBranch(run.id, task.task.slug)));
    const admin = adminFolderOf(repository, folder);
    const found =
      admin && (await git.ask(['rev-parse', '--verify', 'HEAD'], { env: { GIT_DIR: admin } }));
    // The state of an unfinished rebase or merge cannot be exported, so its files are exported as
    // saved work.
    const isHalfDone = task && unfinishedOperation(repository, folder);
    if (isHalfDone)
      await saveTaskWork(run, task, `The unfinished ${isHalfDone} in task ${task.task.id}`);
    const actual = (!isHalfDone && found) || (branch?.sha ?? base);
    // If the agent committed an included file or a credential, its commits are left out and its
    // files are exported as uncommitted work.
    const head = (await holdsSecret([actual])) ? base : actual;
    const files = isHalfDone ? `${head}^{tree}` : await workIn(run, folder, head);
    const { tree, paths } = await maskCredentials(run, head, files);
    masked.push(...paths.map((path) => join(folder, path)));
    const work = await commitTree(git, {
      tree,
      parents: [head],
      message: 'Uncommitted work',
      unsigned: true,
    });
    worktrees[basename(folder)] = { head, work };
  }
  return { worktrees, masked };
}

/** The objects that the log names, such as earlier tips and the sides of a conflict. */
async function objectsNamedIn({ git }: Run, log: string) {
  const input = unique(log.match(/(?<=")[0-9a-f]{40}(?:[0-9a-f]{24})?(?=")/g) ?? []).join('\n');
  return (await git.list(['cat-file', '--batch-check'], { input })).map((line) => {
    const [sha = '', type] = line.split(' ');
    return { sha, type };
  });
}

async function commitOf({ git }: Run, manifest: Manifest, parents: string[], blobs: string[]) {
  const entries = [
    `100644 blob ${await writeBlob(git, Buffer.from(JSON.stringify(manifest)))}\t${MANIFEST}\n`,
    ...blobs.map((sha) => `100644 blob ${sha}\t${sha}\n`),
  ];
  const tree = await git.run(['mktree'], { input: entries.join('') });
  // `commit-tree` takes parents as arguments, and a long run has too many for a command line.
  const person = 'Planloom <> 0 +0000';
  const lines = [
    `tree ${tree}`,
    ...parents.map((sha) => `parent ${sha}`),
    `author ${person}`,
    `committer ${person}`,
  ];
  return git.run(['hash-object', '-t', 'commit', '-w', '--stdin'], {
    input: `${lines.join('\n')}\n\nAn exported run\n`,
  });
}

async function writeBundle({ git, id, state }: Run, root: string, file: string): Promise<void> {
  const { baseSha } = state.spec;
  // Only history that the other clone can fetch is left out.
  const known = (await isPushed(git, baseSha)) ? baseSha : '--remotes';
  const [ref, draft] = [EXPORT_REFS + id, `${file}.${process.pid}.draft`];
  await git.run(['update-ref', ref, root]);
  try {
    await git.run(['bundle', 'create', draft, ref, '--not', known]);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
    await git.run(['update-ref', '-d', ref]);
  }
}
