import { planOf, task } from '../../cli/support';

const commit = (id) => `git add -A && git commit -qm "First half of ${id}"`;
/** Undeclared, so that the tasks overlap and landing must merge the file. */
const editLine = (id) => `sed "s/^line ${id}$/& done/" notes.md > next && mv next notes.md`;

/** Each leaves a mark outside its worktree, and appends, so that running or landing twice shows. */
const step = (id, options, ...lines) =>
  task(id, {
    ...options,
    sh: [`echo ${id} >> "$TRAP/agents"`, ...lines, `echo ${id} >> ${id}.txt`].join('\n'),
  });

const GRAPH = planOf(
  step(1, { needs: 'none' }, 'sleep 0.3', editLine(1)),
  step(2, { needs: 'none' }, editLine(2), commit(2)),
  step(3, { needs: 'none' }, editLine(3)),
  step(4, { needs: 'Task 1, Task 2' }, 'cat 1.txt 2.txt > 4.txt'),
);

const TEAM = `${planOf(step(1, {}, 'sleep 0.3'), step(2, {}), step(3, {}, 'cat 1.txt 2.txt > 3.txt'))}
## Execution Mode

\`\`\`yaml
mode: team
workstreams:
  - { id: a, tasks: [1], scope: [1.txt], isolation: in-process }
  - { id: b, tasks: [2], scope: [2.txt], isolation: in-process }
  - { id: c, tasks: [3], scope: [3.txt], isolation: in-process, blocked_by: [a, b] }
\`\`\`
`;

const filesOf = (plan, { concurrency = {}, planloom = {} } = {}) => ({
  'plan.md': plan,
  'notes.md': [1, 2, 3].map((id) => `line ${id}\n\n\n\n`).join(''),
  '.gitattributes': '*.txt filter=trap\n',
  'guardrail.config.yaml': JSON.stringify({
    concurrency,
    budgets: { perRunUSD: 10 },
    planloom: { agent: 'shell', agents: { shell: { estimateUSD: 1 } }, ...planloom },
  }),
});

/** The repositories whose runs are killed: one for each way of working and landing. */
export const PROJECTS = {
  plain: filesOf(GRAPH),
  verified: filesOf(GRAPH, { planloom: { setup: 'echo made > made.out', verify: 'ls *.txt' } }),
  borrowed: filesOf(GRAPH, { concurrency: { useDedicatedMergeWorktree: false } }),
  team: filesOf(TEAM),
};
