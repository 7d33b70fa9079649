// Recognises a merge that left no ancestry, such as a squash, by what the base's commits changed.
import {
  ABSENT,
  changesBetween,
  commitsBetween,
  pathsOf,
  type Change,
  type Commit,
  type Entry,
} from '../../git/changes';
import type { Git } from '../../git/git';

export const contentKey = ({ path, sha }: Entry) => `${sha} ${path}`;

/** An amended, rebased or cherry-picked commit keeps its author, time and subject. */
export const identityOf = ({ author, message }: Commit) => `${author}\n${message.split('\n')[0]}`;

/**
 * Whether `base` has taken the branch as it stood at `sha`, though perhaps without some files. That
 * must be told apart from a user who picked a few files or commits, and still expects the rest.
 */
export async function wasTakenByHand(git: Git, sha: string, base: string, planPath: string | null) {
  const fork = await git.ask(['merge-base', sha, base]);
  if (!fork || fork === base) return false;
  const [own, commits, onBase] = await Promise.all([
    changesBetween(git, fork, sha),
    commitsBetween(git, fork, sha),
    commitsBetween(git, fork, base),
  ]);
  const taken = await takenPaths(git, own, onBase);
  const work = pathsOf(own).filter((path) => path !== planPath);
  if (!work.some((path) => taken.has(path))) return false;
  if (work.every((path) => taken.has(path))) return true;
  // The default message of `git merge --squash` lists the commits that it took.
  if (onBase.some(({ message }) => message.includes(`\ncommit ${sha}\n`))) return true;

  const shapeOf = (commit: Commit) => [identityOf(commit), ...pathsOf(commit.changes)].join('\0');
  const shapes = new Set(commits.map(shapeOf));
  const notPicked = onBase.filter((commit) => !shapes.has(shapeOf(commit)));
  const squashed = await takenPaths(git, own, notPicked);
  // Ticks at the tip mark everything before them as done, so whoever took them took the whole run.
  const atTip = pathsOf(commits.at(-1)?.changes ?? []);
  if (planPath && atTip.join() === planPath && squashed.has(planPath)) return true;

  const isWork = new Set(work);
  const isRepresented = commits
    .map(({ changes }) => pathsOf(changes).filter((path) => isWork.has(path)))
    .filter((paths) => paths.length > 0)
    .map((paths) => paths.some((path) => squashed.has(path)));
  const share = work.filter((path) => squashed.has(path)).length / work.length;
  // If nothing of the newest commit is there, the squash may be older than that commit.
  return isRepresented.every(Boolean) ? share >= 0.5 : isRepresented.at(-1) === true && share > 0.5;
}

/** The paths of the changes in `own` that one of `commits` makes too. */
async function takenPaths(git: Git, own: Change[], commits: Commit[]): Promise<Set<string>> {
  const made = commits.flatMap(({ changes }) => changes);
  const contents = new Set(made.map(contentKey));
  const taken = new Set(pathsOf(own.filter((change) => contents.has(contentKey(change)))));
  // If the base had changed a file already, git merged the two, and only the edited lines match.
  const edits = new Map(own.filter(isEdit).map((change) => [change.path, change]));
  for (const change of made.filter(isEdit)) {
    const edit = edits.get(change.path);
    if (!edit || taken.has(edit.path) || edit.before.sha === change.before.sha) continue;
    const [wanted, found] = await Promise.all([editedLines(git, edit), editedLines(git, change)]);
    if (wanted && wanted === found) taken.add(edit.path);
  }
  return taken;
}

const isEdit = ({ mode, before }: Change) => mode !== ABSENT && before.mode !== ABSENT;

async function editedLines(git: Git, { before, sha }: Change): Promise<string | undefined> {
  const flags = ['--unified=0', '--no-ext-diff', '--no-textconv', '--no-color'];
  const diff = await git.ask(['diff', ...flags, before.sha, sha]);
  return diff
    ?.slice(diff.indexOf('\n@@'))
    .match(/^[-+].*/gm)
    ?.join('\n');
}
