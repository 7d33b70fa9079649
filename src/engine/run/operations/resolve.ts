import { createQueue } from '../../base/queue';
import { Refusal } from '../../base/refusal';
import { statusOf } from '../../git/changes';
import { Git } from '../../git/git';
import { unmergedStages, untilConflict } from '../../git/replay';
import { isWorktree, unfinishedOperation } from '../../git/worktrees';
import { consentToDrop, describeDrops, unchosenDrops } from '../conflicts/dropped-edits';
import { conflictFiles, hasMarkersLeft, SIDES, withStates } from '../conflicts/files';
import { rivalsOf } from '../conflicts/report';
import { takeSide } from '../conflicts/resolution';
import { problemOf, workOf, type TaskState } from '../core/task';
import { readBaseConflict } from '../merging/conflict';
import { conflictFolder, conflictReport, ownWorktree } from '../storage/paths';
import { findRun } from '../storage/runs';
import {
  BASE_CONFLICT,
  type ConflictFile,
  type ConflictView,
  type Resolution,
} from '../view/conflict';

/** Two clicks in quick succession must not race on one index. */
const queue = createQueue();

/**
 * Returns a conflict's files for review. The first call starts the rebase in the task's worktree.
 */
export const readConflict = (path: string, runId: string, taskId: string): Promise<ConflictView> =>
  queue(async () => {
    const { repository, folder, state } = await findRun(path, runId);
    const task = state.tasks.get(taskId);
    if (!task && taskId === BASE_CONFLICT) return readBaseConflict({ repository, folder, state });
    const [conflict, work] = task ? [problemOf(task, 'conflict'), workOf(task)] : [];
    if (!task || !conflict || !work) throw new Refusal(`Task ${taskId} has no conflict.`);
    const worktree = ownWorktree(state, task);
    if (!isWorktree(repository, worktree)) {
      throw new Refusal(`The worktree ${worktree} is gone. Run task ${taskId} again.`);
    }
    const git = repository.git.at(worktree);
    const untouched = (await statusOf(git)).head === work.tip;
    if (untouched && !unfinishedOperation(repository, worktree)) {
      await untilConflict(git, ['rebase', '--merge', '--onto', conflict.onto, work.base]);
    }
    const files = await conflictFiles(git, conflictFolder(folder, task), conflict.stages);
    const sideOf = ({ task: { id, name } }: TaskState) => ({ id, name });
    return {
      run: state.run,
      task: sideOf(task),
      against: rivalsOf(
        state,
        task,
        files.map((file) => file.path),
      ).map(sideOf),
      report: conflictReport(folder, task),
      worktree,
      files,
    };
  });

/** Lets a task land with the edits that its resolution drops. */
export async function acceptDroppedEdits(path: string, runId: string, taskId: string) {
  const { files } = await readConflict(path, runId, taskId);
  for (const file of files) if (file.dropped > 0) consentToDrop(file);
}

/** Marks one path as resolved. Nothing lands until the run is resumed. */
export const resolveFile = (conflict: ConflictView, path: string, resolution: Resolution) =>
  queue(async (): Promise<ConflictView> => {
    const file = conflict.files.find((candidate) => candidate.path === path);
    if (!file) throw new Refusal(`${path} is not part of this conflict.`);
    const git = new Git(conflict.worktree).at(conflict.worktree);
    await stageResolution(git, file, resolution);
    return { ...conflict, files: await withStates(conflict.files, await unmergedStages(git)) };
  });

async function stageResolution(git: Git, file: ConflictFile, resolution: Resolution) {
  const { path, stages } = file;
  if (resolution === 'edited' || resolution === 'dropping-edits') {
    if (hasMarkersLeft(file)) {
      throw new Refusal(`${path} still holds conflict markers.`);
    }
    if (resolution === 'dropping-edits') consentToDrop(file);
    const dropped = await unchosenDrops(file);
    if (dropped > 0) throw new Refusal(`${describeDrops(path, dropped)}.`);
    return void (await git.run(['update-index', '--add', '--remove', '--', path]));
  }
  await takeSide(
    git,
    path,
    stages.find(({ stage }) => SIDES[stage - 1] === resolution),
  );
}
