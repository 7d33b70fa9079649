import { writeFileSync } from 'node:fs';
import { unique } from '../../base/collections';
import { block, bullets, code, document, section, taskTitle } from '../../base/markdown';
import { Refusal } from '../../base/refusal';
import { MOST_ROWS, rowsOf } from '../../base/words';
import { pathsOf } from '../../git/changes';
import { isWorktree, unfinishedOperation } from '../../git/worktrees';
import { quoteCommand } from '../../platform/shell';
import { conflictFiles, saveVersions } from '../conflicts/files';
import type { Run } from '../context/run';
import type { IndexStage } from '../core/events';
import { tasksWith } from '../core/state';
import { baseConflictFolder, baseConflictReport, mergeWorktree } from '../storage/paths';
import type { StoredRun } from '../storage/runs';
import { BASE_CONFLICT, type ConflictView } from '../view/conflict';

export async function readBaseConflict({
  repository,
  folder,
  state,
}: StoredRun): Promise<ConflictView> {
  const { branch, baseBranch: base } = state.spec;
  const [stages = [], worktree] = [state.merging?.index_stages, mergeWorktree(state)];
  if (!base || stages.length === 0 || !isWorktree(repository, worktree)) {
    throw new Refusal(`${branch} has no open conflict with its base.`);
  }
  // A rebase puts the branch on the base, and a merge brings the base into the branch.
  const isMerge = unfinishedOperation(repository, worktree) === 'merge';
  return {
    run: state.run,
    task: { id: BASE_CONFLICT, name: branch },
    against: [],
    branches: isMerge ? { landed: branch, task: base } : { landed: base, task: branch },
    report: baseConflictReport(folder),
    worktree,
    files: await conflictFiles(repository.git.at(worktree), baseConflictFolder(folder), stages),
  };
}

/** Saves each side of a conflict with the base, and writes its report. Returns the report's path. */
export async function writeBaseConflictReport(run: Run, stages: IndexStage[], onto: string) {
  const file = baseConflictReport(run.folder);
  const from = run.state.merging?.from_sha ?? run.state.tipSha;
  await saveVersions(run.git, baseConflictFolder(run.folder), stages);
  const report = await renderReport(run, unique(pathsOf(stages)), `${from}..${onto}`);
  writeFileSync(file, run.secrets.hideCredentials(report));
  return file;
}

async function renderReport({ id, git, state }: Run, all: string[], range: string) {
  const { branch } = state.spec;
  const [base, worktree] = [state.spec.baseBranch ?? '', mergeWorktree(state)];
  const paths = all.slice(0, MOST_ROWS);
  const log = ['log', `-${MOST_ROWS}`, '--no-merges', '--format=%h %s (%an)', range, '--'];
  const commits = await git.list([...log, ...paths], { env: { GIT_LITERAL_PATHSPECS: '1' } });
  const tasks = tasksWith(state, 'merged').filter(({ landedFiles }) =>
    landedFiles.some((path) => paths.includes(path)),
  );
  const commands = [
    ['git', '-C', worktree, 'add', '--all'],
    ['planloom', 'runs', 'merge', id],
  ];
  return document(
    `# Conflict with ${code(base)}`,
    `${code(branch)} conflicts with what ${code(base)} has gained since the run began. Both branches and your checkout are as they were.`,
    section('Unmerged paths', bullets(rowsOf(all, code))),
    section(`What changed them on ${code(base)}`, block(commits.join('\n'))),
    section('What changed them in the run', bullets(tasks.map(({ task }) => taskTitle(task)))),
    section(
      'Resolve it',
      'In VS Code, its files are listed under the run. The merge continues once you have resolved the last one.',
      `In a terminal, edit the unmerged files in ${code(worktree)}. Then mark them as resolved and merge again. A later commit may conflict too.`,
      block(commands.map(quoteCommand).join('\n'), 'sh'),
    ),
  );
}
