import { groupBy } from '../../base/collections';
import type { Run } from '../context/run';

/** What each task's commits have become in `tip`. A rebase keeps the author, the time and the subject. */
export async function copiesIn({ git, state }: Run, tip: string) {
  const commitsUpTo = async (sha: string) => {
    const range = `${state.spec.baseSha}..${sha}`;
    const lines = await git.list(['log', '--reverse', '--format=%H %ae %at %s', range, '--']);
    return lines.map((line) => ({ sha: line.split(' ')[0] ?? '', key: line.replace(/^\S+/, '') }));
  };
  const [before, after] = await Promise.all([commitsUpTo(state.tipSha), commitsUpTo(tip)]);
  const alike = groupBy(after, ({ key }) => key);
  const copies = new Map(before.map(({ sha, key }) => [sha, alike.get(key)?.shift()?.sha]));
  return [...state.tasks.values()].flatMap(({ task, landed }) => {
    const now = landed.flatMap((sha) => copies.get(sha) ?? []);
    return now.join() === landed.join() ? [] : { task_id: task.id, old: landed, new: now };
  });
}
