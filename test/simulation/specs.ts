import { defaultConfig } from '../../src/engine/plan/config/parse-config';
import type { RunSpec, RunTask } from '../../src/engine/run/core/spec';
import type { Random } from '../support/random';

export const shaOf = (number: number) => number.toString(16).padStart(40, '0');

const DEFAULTS = defaultConfig();
const NOWHERE = { start: 0, end: 0 };

export const taskOf = (id: string, needs: string[], more: Partial<RunTask> = {}): RunTask => ({
  id,
  name: `Task ${id}`,
  heading: NOWHERE,
  body: NOWHERE,
  context: [],
  writes: [`${id}.txt`],
  reads: [],
  creates: [],
  needs: needs.map((need) => ({ id: need, reason: 'declared', why: 'depends_on' })),
  workstream: null,
  done: false,
  mayChangeNothing: 'no',
  scripts: [],
  slug: id,
  line: 1,
  textHash: 'first',
  agent: 'shell',
  role: null,
  isolation: 'worktree',
  estimateUSD: 1,
  ...more,
});

export const specOf = (tasks, concurrency, { budgets = {}, planloom = {} } = {}): RunSpec => ({
  mode: 'graph',
  modeReason: '',
  concurrency,
  tasks,
  tiers: [],
  workstreams: [],
  prStrategy: null,
  title: 'Simulated',
  checkout: '/repo',
  planFile: '/repo/plan.md',
  planPath: 'plan.md',
  planHash: '',
  configHash: '',
  overlaps: [],
  shared: [],
  baseSha: shaOf(0),
  baseBranch: 'main',
  branch: 'feature/plan',
  config: { ...DEFAULTS, budgets, planloom: { ...DEFAULTS.planloom, ...planloom } },
  overrides: {},
  include: [],
  push: null,
  reviewEstimateUSD: 0.3,
});

/** A task needs only tasks with a lower number, so there is no cycle, in whatever order they stand. */
function randomTask(random: Random, id: number, others: RunTask[], textHash: string): RunTask {
  const density = random.pick([0, 0.2, 0.6]);
  const needs = others.filter((other) => Number(other.id) < id && random.chance(density));
  return taskOf(
    String(id),
    needs.map((need) => need.id),
    {
      textHash,
      done: random.chance(0.05),
      checks: random.chance(0.1) ? ['check'] : undefined,
      landsWith: random.chance(0.05) ? { id: String(id + random.int(1, 3)), why: '' } : undefined,
      draft: [],
      draftedNeeds: others.flatMap((other) => (random.chance(0.7) ? other.id : [])),
      ...(random.chance(0.04)
        ? { agent: 'human', estimateUSD: 0 }
        : { mustReport: random.chance(0.5), estimateUSD: random.pick([0, 0.1, 0.7, 1, 1, 2.2]) }),
    },
  );
}

export function randomSpec(random: Random): RunSpec {
  const tasks: RunTask[] = [];
  for (let [id, size] = [1, random.int(1, 12)]; id <= size; id++) {
    tasks.splice(random.int(0, tasks.length), 0, randomTask(random, id, tasks, 'first'));
  }
  const repair = random.chance(0.4);
  const perhaps = (probability, usd) => (random.chance(probability) ? usd : undefined);
  return specOf(tasks, random.int(1, 5), {
    budgets: {
      perRunUSD: perhaps(0.6, random.int(1, 15)),
      perPhaseUSD: perhaps(0.2, random.int(1, 15)),
      perSubagentUSD: perhaps(0.4, random.pick([1.5, 3])),
    },
    planloom: {
      retries: random.pick([0, 0, 1, 2]),
      repair,
      drafts: repair && random.chance(0.5),
      keepGoing: random.chance(0.4),
      verify: perhaps(0.5, 'verify'),
      setup: 'setup',
      verifySlots: perhaps(0.4, random.int(1, 3)),
      startEarly: random.chance(0.3),
      continueSessions: random.chance(0.2),
      review: perhaps(0.3, {
        agent: random.pick(['judge', 'judge', 'human']),
        rounds: random.int(0, 2),
        final: random.chance(0.4),
        tasks: random.chance(0.8),
      }),
    },
  });
}

/** The plan as a user edits it during a halt: a task is dropped, rewritten, added or reordered. */
export function editedSpec(random: Random, spec: RunSpec, textHash: string): RunSpec {
  const id = random.int(1, spec.tasks.length + 1);
  const old = spec.tasks.find((task) => task.id === String(id));
  const others = spec.tasks.filter((task) => task !== old);
  const fresh = randomTask(random, id, others, textHash);
  if (old && random.chance(0.3))
    return { ...spec, tasks: [...others, { ...old, needs: fresh.needs }] };
  if (!old || others.length === 0 || random.chance(0.5))
    return { ...spec, tasks: [...others, fresh] };
  const without = (task) => ({ ...task, needs: task.needs.filter((need) => need.id !== old.id) });
  return { ...spec, tasks: others.map(without) };
}
