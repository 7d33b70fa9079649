import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { applyEdits } from '../src/engine/base/text';
import { planContext } from '../src/engine/plan/disk/context';
import { setAgent } from '../src/engine/plan/graph/edits';
import { annotatePlan } from '../src/engine/plan/infer/annotate';
import { parsePlan } from '../src/engine/plan/parse';
import { planloom } from '../test/support/cli';
import { scratchFolder, scratchRepo, writeFiles } from '../test/support/repo';
import { median, times } from './figures';
import { realNeedsIn, type History } from './history';

const SLOTS = 4;

/** The runs mostly sleep, so several share the machine. That can only add to a wall time. */
const AT_ONCE = 4;

/** How long `verify` and a review take, as shares of the task's own time. */
const CONDITIONS = {
  'Agents alone': { verify: 0, review: 0 },
  'With verify and a review': { verify: 0.25, review: 0.5 },
};

type Condition = (typeof CONDITIONS)[keyof typeof CONDITIONS];

/** Writes what the stand-ins read, with the task times scaled to add up to `seconds`. */
function scriptFor(history: History, seconds: number, condition: Condition): string {
  const folder = scratchFolder('stand-ins');
  const scale = seconds / history.tasks.reduce((sum, task) => sum + task.seconds, 0);
  const needs = realNeedsIn(history);
  const tasks = history.tasks.map((task) => ({
    ...task,
    ...history.workOf(task),
    seconds: task.seconds * scale,
    needs: needs.get(task.id),
  }));
  const checks = tasks.flatMap(({ id, seconds }) =>
    Object.entries(condition).map(([kind, share]) => [
      `${kind}-${id}`,
      (seconds * share).toFixed(3),
    ]),
  );
  writeFiles(folder, {
    ...Object.fromEntries(checks),
    'tasks.json': JSON.stringify(Object.fromEntries(tasks.map((task) => [task.id, task]))),
  });
  return folder;
}

function configFor(script: string, { review }: Condition) {
  const wait = (kind: string) =>
    `f="${script}/${kind}-$PLANLOOM_TASK_ID"; if [ -e "$f" ]; then sleep "$(cat "$f")"; fi`;
  const agents = {
    'stand-in': { command: [process.execPath, join(__dirname, 'stand-in.mjs'), script] },
    reviewer: { command: ['sh', '-c', `${wait('review')}; echo '{"verdict":"pass"}'`] },
  };
  return {
    concurrency: { maxParallelSubagents: SLOTS },
    planloom: {
      ...{ agent: 'stand-in', agents, repair: true, drafts: true, startEarly: true },
      verify: `${wait('verify')}; ! grep -rs missing .stand-in`,
      verifySlots: SLOTS,
      ...(review > 0 && { review: { agent: 'reviewer' } }),
    },
  };
}

/** A repository with the files that the plan started from, and the plan annotated and committed. */
function repositoryFor(history: History, config: object): string {
  const repo = scratchRepo();
  repo.write({ '.git/objects/info/alternates': join(history.gitFolder, 'objects') });
  repo.git('read-tree', history.base);
  // A partial clone may lack large files, such as images. Git checks out the rest, and then fails.
  spawnSync('git', ['checkout-index', '--all'], { cwd: repo.root });
  // Submodules and filters would need the network.
  repo.git('read-tree', '--empty');
  for (const name of ['.gitmodules', '.gitattributes']) rmSync(repo.path(name), { force: true });
  repo.write({ 'guardrail.config.yaml': JSON.stringify(config), [history.plan]: history.text() });
  const { text } = annotatePlan(history.text(), planContext(repo.path(history.plan)).context);
  // Nobody is there to do a manual task.
  const plan = parsePlan(text);
  const assigned = plan.tasks.flatMap(({ id }) => setAgent(plan, id, 'stand-in'));
  repo.write({ [history.plan]: applyEdits(text, assigned) });
  repo.git('add', '--all', '--force');
  repo.git('commit', '-qm', 'Add the plan');
  return repo.root;
}

async function replay(history: History, seconds: number, condition: Condition) {
  const script = scriptFor(history, seconds, condition);
  const cwd = repositoryFor(history, configFor(script, condition));
  const start = performance.now();
  const { code } = await planloom(['run', history.plan, '--yes'], { cwd });
  const wall = (performance.now() - start) / 1000;
  const log = join(script, 'spent');
  const turns = existsSync(log) ? readFileSync(log, 'utf8').split('\n').map(Number) : [];
  const serial = seconds * (1 + condition.verify + condition.review);
  const result = {
    finished: code === 0,
    // A run that stops for a person has saved nothing.
    speedUp: code === 0 ? serial / wall : 1,
    extra: Math.max(0, turns.reduce((sum, turn) => sum + turn, 0) / seconds - 1),
  };
  console.log(
    `${result.finished ? times(result.speedUp) : 'halted'}  ${history.repo} ${basename(history.plan)}`,
  );
  rmSync(cwd, { recursive: true });
  return result;
}

/** Prints how much faster than one task at a time the histories run. None of their code is run. */
export async function benchHistories(histories: History[], seconds: number): Promise<void> {
  const rows = {};
  for (const [name, condition] of Object.entries(CONDITIONS)) {
    const [queue, results] = [[...histories], []];
    const worker = async () => {
      for (let next; (next = queue.shift());) results.push(await replay(next, seconds, condition));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, worker));
    const speedUps = results.map(({ speedUp }) => speedUp);
    const extra = results.reduce((sum, result) => sum + result.extra, 0) / results.length;
    rows[name] = {
      median: times(median(speedUps)),
      least: times(Math.min(...speedUps)),
      unattended: `${results.filter(({ finished }) => finished).length} of ${results.length}`,
      'extra agent time': `${(extra * 100).toFixed(0)}%`,
    };
  }
  console.table(rows);
}
