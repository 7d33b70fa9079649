import { count, listOf } from '../../../base/words';
import { branchRef, listRefs } from '../../../git/refs';
import type { Run } from '../../context/run';
import { taskBranch, workstreamBranches } from '../../core/names';
import { keepCommit } from '../save';

export interface RefsState {
  /** The user's branches and tags. */
  refs: Record<string, string>;
  stash: { sha: string; subject: string }[];
}

const STASH = 'refs/stash';

export async function readRefs({ git, state: { spec } }: Run): Promise<RefsState> {
  const made = workstreamBranches(spec).flatMap(({ head, combined }) => [head, combined ?? head]);
  const own = new Set([STASH, ...[spec.branch, ...made].map(branchRef)]);
  const found = await listRefs(git, 'refs/heads', 'refs/tags', STASH);
  const users = found.filter(
    ({ name }) => !own.has(name) && !name.startsWith('refs/heads/autopilot/'),
  );
  const entries = found.some(({ name }) => name === STASH)
    ? await git.list(['log', '-g', '--format=%H %gs', STASH, '--'])
    : [];
  return {
    refs: Object.fromEntries(users.map(({ name, sha }) => [name, sha])),
    stash: entries
      .map((line) => line.split(/ (.*)/))
      .map(([sha = '', subject = '']) => ({ sha, subject })),
  };
}

export async function reportRefs(run: Run, before: RefsState): Promise<void> {
  const now = await readRefs(run);
  await reportMoves(run, before.refs, now.refs);
  await reportStash(run, before.stash, now.stash);
}

async function reportMoves(run: Run, before: RefsState['refs'], now: RefsState['refs']) {
  const { git } = run;
  const moves: string[] = [];
  for (const [ref, sha] of Object.entries(before)) {
    if (now[ref] === sha) continue;
    // Another run, alongside this one, moves its own branch.
    if ((await git.ask(['log', '-g', '-1', '--format=%gs', ref, '--'])) === 'planloom') continue;
    const name = ref.replace(/^refs\/\w+\//, '');
    moves.push(`${name} (${now[ref] ? 'moved from' : 'deleted at'} ${sha.slice(0, 8)})`);
    if (await git.ask(['rev-list', '-1', sha, '--not', '--branches', '--tags', '--remotes'])) {
      const reason = `${name} as it was before the run`;
      await keepCommit(run, sha, { name: 'branch', taskId: null, reason });
    }
  }
  if (moves.length > 0) {
    run.note(
      `Your branches or tags changed during the run: ${listOf(moves)}. If you did not do that, an agent did.`,
    );
  }
}

async function reportStash(run: Run, before: RefsState['stash'], now: RefsState['stash']) {
  const missingFrom = (list: typeof now) => (entry: (typeof now)[number]) =>
    !list.some(({ sha }) => sha === entry.sha);
  const taken = before.filter(missingFrom(now));
  for (const { sha, subject } of taken) {
    await keepCommit(run, sha, { name: 'stash', taskId: null, reason: `Your stash "${subject}"` });
  }
  const [first] = taken;
  if (first) {
    run.note(
      `Your stash lost ${count(taken.length, 'change')} during the run. If an agent popped one, it may have landed with that task. Each is saved; \`git stash store ${first.sha.slice(0, 12)}\` puts back the newest.`,
    );
  }
  const madeOn = new Set(
    now.filter(missingFrom(before)).map(({ subject }) => /on (\S+):/i.exec(subject)?.[1]),
  );
  // Older versions of git give only the last part of the branch's name.
  const branches = run.state.spec.tasks.flatMap(({ slug }) =>
    madeOn.has(slug) || madeOn.has(taskBranch(run.id, slug)) ? taskBranch(run.id, slug) : [],
  );
  if (branches.length > 0) {
    run.note(
      `An agent left work in your stash, from ${listOf(branches)}. That work has not landed.`,
    );
  }
}
