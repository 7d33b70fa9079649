import { planOf, task, teamOf } from '../../cli/support';
import { afterLanding } from './rig';

const commit = (id) => `git add -A && git commit -qm "First half of ${id}"`;
/** Undeclared, so that the tasks overlap and only a cherry-pick can land them. */
const editLine = (id) => `sed "s/^line ${id}$/& done/" notes.md > next && mv next notes.md`;

/** Each leaves a mark outside its worktree, and appends, so that running or landing twice shows. */
const step = (id, options, ...lines) =>
  task(id, {
    ...options,
    sh: [`echo ${id} >> "$TRAP/agents"`, ...lines, `echo ${id} >> ${id}.txt`].join('\n'),
  });

/** Tasks 1 and 2 edit one file. Task 3 touches nothing of theirs, and so lands by `fast-import`. */
const GRAPH = planOf(
  step(1, { needs: 'none' }, afterLanding(2), editLine(1), 'echo a > 1a.txt', commit(1)),
  step(2, { needs: 'none' }, editLine(2)),
  step(3, { needs: 'none' }, afterLanding(2)),
  step(4, { needs: 'Task 1, Task 2' }, 'cat 1.txt 2.txt > 4.txt'),
);

const TEAM = planOf(
  step(1, {}, afterLanding(2)),
  step(2, {}),
  step(3, {}, 'cat 1.txt 2.txt > 3.txt'),
  teamOf([
    'id: a, tasks: [1], scope: [1.txt], isolation: in-process',
    'id: b, tasks: [2], scope: [2.txt], isolation: in-process',
    'id: c, tasks: [3], scope: [3.txt], isolation: in-process, blocked_by: [a, b]',
  ]),
);

const filesOf = (plan, { concurrency = {}, planloom = {} } = {}) => ({
  'plan.md': plan,
  'notes.md': [1, 2].map((id) => `line ${id}\n\n\n\n`).join(''),
  'start.txt': 'Every checkout writes this.\n',
  'guardrail.config.yaml': JSON.stringify({
    concurrency,
    budgets: { perRunUSD: 10 },
    planloom: { agent: 'shell', agents: { shell: { estimateUSD: 1 } }, ...planloom },
  }),
});

/** The repositories whose runs are killed: one for each way of working and landing. */
export const PROJECTS = {
  plain: filesOf(GRAPH),
  borrowed: filesOf(GRAPH, { concurrency: { useDedicatedMergeWorktree: false } }),
  verified: filesOf(GRAPH, { planloom: { setup: 'echo made > made.out', verify: 'ls *.txt' } }),
  team: filesOf(TEAM),
};

/** A team's scopes never overlap. */
export const NEVER_REACHED = { team: 'in-cherry-pick' };
