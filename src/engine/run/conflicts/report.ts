import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  block,
  bullets,
  code,
  document,
  plain,
  section,
  table,
  taskTitle,
} from '../../base/markdown';
import { slice } from '../../base/text';
import { MOST_ROWS, rowsOf } from '../../base/words';
import { mergeDrivers, TEXT_MERGE } from '../../git/merge-drivers';
import { unfinishedOperation } from '../../git/worktrees';
import { quoteCommand } from '../../platform/shell';
import type { Run } from '../context/run';
import { tasksWith, type RunState } from '../core/state';
import { conflictingPaths, workOf, type Conflict, type TaskState } from '../core/task';
import { conflictFolder, conflictReport, ownWorktree } from '../storage/paths';
import { saveVersions, SIDES, versionFile } from './files';

/**
 * The landed tasks that changed these paths. The task's direct dependencies are left out, unless no
 * other task changed them.
 */
export function rivalsOf(state: RunState, task: TaskState, paths: string[]): TaskState[] {
  const rivals = tasksWith(state, 'merged').filter(({ landedFiles }) =>
    landedFiles.some((path) => paths.includes(path)),
  );
  const unseen = rivals.filter((rival) => !task.task.needs.some(({ id }) => id === rival.task.id));
  return unseen.length > 0 ? unseen : rivals;
}

/** Saves each side of a task's conflict, and writes its report. Returns the report's path. */
export async function writeConflictReport(
  run: Run,
  task: TaskState,
  conflict: Conflict,
): Promise<string> {
  const file = conflictReport(run.folder, task);
  await saveVersions(run.git, conflictFolder(run.folder, task), conflict.stages);
  mkdirSync(dirname(file), { recursive: true });
  // A driver such as `merge=ours` would finish the user's rebase by dropping the task's edits.
  const drivers = [...(await mergeDrivers(run.git)).keys()];
  const settings = drivers.flatMap((key) => ['-c', `${key}=${TEXT_MERGE}`]);
  const report = renderConflictReport(run, task, conflict, settings);
  writeFileSync(file, run.secrets.hideCredentials(report));
  return file;
}

const INTENT_CHARACTERS = 4000;

function renderConflictReport(
  run: Run,
  task: TaskState,
  conflict: Conflict,
  gitSettings: string[],
): string {
  const paths = conflictingPaths(conflict);
  const rivals = rivalsOf(run.state, task, paths);
  const { planText, state } = run;
  const versions = conflictFolder(run.folder, task);
  const against = rivals.map((rival) => taskTitle(rival.task)).join('; ') || 'a commit of no task';
  const listed = new Set(paths.slice(0, MOST_ROWS));
  const stages = conflict.stages.filter(({ path }) => listed.has(path));
  const intent = (side: string, { task: described }: TaskState) => {
    const text = slice(planText, described.body).trim();
    const shown = text.length > INTENT_CHARACTERS ? `${text.slice(0, INTENT_CHARACTERS)}\n…` : text;
    return [`### ${side}: ${taskTitle(described)}`, block(shown, 'markdown')];
  };
  return document(
    `# Conflict in ${taskTitle(task.task)}`,
    `Its changes conflict with ${against}, on ${code(state.spec.branch)}. Nothing of it has landed, and nothing is lost.`,
    section('Unmerged paths', bullets(rowsOf(paths, code))),
    section(
      'What each task meant to do',
      ...intent('This task', task),
      ...rivals.flatMap((r) => intent('Landed', r)),
    ),
    section('Ways out', ...waysOut(run, task, conflict.onto, rivals, gitSettings)),
    section(
      'Index stages',
      table(
        ['Path', 'Stage', 'Mode', 'Blob', 'Saved as'],
        stages.map((stage) => [
          code(stage.path),
          `${stage.stage} (${SIDES[stage.stage - 1]})`,
          stage.mode,
          code(stage.sha),
          code(versionFile(versions, stage)),
        ]),
      ),
      stages.length < conflict.stages.length ? `The rest are in ${code(versions)} too.` : '',
    ),
    section(
      'Porcelain status',
      block(rowsOf(conflict.porcelain.trimEnd().split('\n'), String).join('\n')),
    ),
  );
}

function waysOut(
  run: Run,
  task: TaskState,
  onto: string,
  rivals: TaskState[],
  gitSettings: string[],
): string[] {
  const { id, state } = run;
  const worktree = ownWorktree(state, task);
  const git = (...args: string[]) => quoteCommand(['git', '-C', worktree, ...args]);
  const resume = (...args: string[]) => quoteCommand(['planloom', 'run', 'resume', id, ...args]);
  const ids = rivals.map((rival) => rival.task.id);
  const entry = { plan: state.spec.planPath ?? state.spec.planFile, tasks: [...ids, task.task.id] };
  const ordering = [
    `### Add the missing dependency`,
    `Add this to ${taskTitle(task.task)}, keeping any dependencies that it has, and resume. The task then runs again, on what has landed.`,
    block(`**depends_on:** ${ids.map((rival) => `Task ${rival}`).join(', ')}`, 'markdown'),
    '### Mark the tasks sequential',
    `The same, with no change to the plan. Add this to ${code('guardrail.config.yaml')} and resume.`,
    block(`planloom:\n  sequential:\n    - ${JSON.stringify(entry)}`, 'yaml'),
  ];
  const start =
    unfinishedOperation(run.repository, worktree) === 'rebase'
      ? [`In a terminal, continue the rebase that has stopped in ${code(worktree)}.`]
      : [
          'In a terminal, start the rebase in its kept worktree, unless that review has started it:',
          block(
            git(
              ...gitSettings,
              'rebase',
              '--onto',
              onto,
              (task.resolving?.work ?? workOf(task))?.base ?? onto,
            ),
            'sh',
          ),
        ];
  return [
    '### Resolve it',
    'In VS Code, choose **Review Conflict** on the task.',
    ...start,
    `Edit the unmerged files there. Then mark them as resolved and resume. If a later commit conflicts too, the run halts again.`,
    block([git('add', '--all'), resume()].join('\n'), 'sh'),
    `A file that has neither task's edits in some place is refused. If you mean to drop them, add ${code(quoteCommand(['--drop-edits', task.task.id]))}.`,
    '### Run the task again on the new tip',
    `What task ${plain(task.task.id)} has done so far is saved first.`,
    block(resume('--retry', task.task.id), 'sh'),
    ...(rivals.length > 0 ? ordering : []),
  ];
}
