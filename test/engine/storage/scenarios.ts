/**
 * The states in which runs are kept. A scenario uses only the command line and git, so that it
 * works with any release.
 *
 * - `since` is the first release that has the state.
 * - `reach` takes a new repository to the state, in which the tasks are in `states`.
 * - `finish` takes a restored copy to its end. Only the agents of `turns` may run on the way.
 * - `files` is then all that `branch` holds, besides the plan and the config.
 *
 * A recording holds its own plan and config, so record a scenario again after changing those.
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { planOf, task } from '../../cli/support';
import { gitIn, writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { worktreesOf } from './kept-runs';

const awaitSignal = (name) =>
  `until [ -e "$SIGNALS/${name}" ]; do [ -d "$SIGNALS" ] || exit 1; sleep 0.05; done`;
const afterLanding = (id) =>
  `until grep -qs '"task.merged","task_id":"${id}"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;

/** Shell that does the first while a run is recorded, and the second once it has been restored. */
const thenAndNow = (then, now = ':') =>
  `if [ ! -e "$SIGNALS/restored" ]; then\n${then}\nelse\n${now}\nfi`;
const byTurn = (first, later) =>
  `if [ "\${PLANLOOM_TURN:-1}" = 1 ]; then\n${first}\nelse\n${later}\nfi`;

/** Shell that keeps its job in flight while the run is recorded. */
const HOLD = thenAndNow(`touch "$SIGNALS/held"\n${awaitSignal('released')}`);
const HOLD_A_TASK = `if [ -e 1.txt ]; then\n${HOLD}\nfi`;
const ASK = `echo '{"task_status": "question", "message": "Left or right?"}'`;

/** A task that counts its turns. It needs the task before it, unless `needs` says otherwise. */
const step = (id, sh = `echo ${id} > ${id}.txt`, needs = id === 1 ? 'none' : `Task ${id - 1}`) =>
  task(id, { needs, sh: `echo ${id} >> "$SIGNALS/turns"\n${sh}` });

const RUN = ['run', 'plan.md', '--yes'];
const runTo = (exit) => (stage) => stage.cli(exit, ...RUN);
const runUntilHeld = (stage) => stage.startUntilHeld(...RUN);
const resume =
  (...flags) =>
  (stage) =>
    stage.cli(0, 'run', 'resume', ...flags);
const tell = (id) => (stage) => stage.cli(0, 'task', 'tell', id, 'Go on');
const logged = (stage, event, id) =>
  until(`${event} of task ${id}`, () => stage.log().includes(`"${event}","task_id":"${id}"`));

/** Resolves the one conflict that is open in any worktree, as a person would. */
function resolveByHand({ root }, files) {
  const open = worktreesOf(root).filter((path) => gitIn(path)('ls-files', '--unmerged'));
  assert.equal(open.length, 1, 'One worktree has unmerged paths');
  writeFiles(open[0], files);
  gitIn(open[0])('add', '--all');
}

const ONE_TWO = { '1.txt': '1', '2.txt': '2' };
const THREE = { ...ONE_TWO, '3.txt': '3' };

/** Task 2 conflicts with task 1. Its agent resolves that when told to, after `beforeResolving`. */
const conflicting = (beforeResolving = ':') => ({
  plan: planOf(
    step(1, 'echo 1 > 1.txt; echo 1 > both'),
    step(
      2,
      byTurn(
        `${afterLanding(1)}\necho 2 > 2.txt; echo 2 > both`,
        `grep -q '^<<<<<<<' both\n${beforeResolving}\nprintf '1\\n2\\n' > both`,
      ),
      'none',
    ),
    step(3),
  ),
  files: { ...THREE, both: '1\n2' },
});

async function startResolving(stage) {
  await stage.cli(1, ...RUN);
  return stage.startUntilHeld('task', 'tell', '2', 'Keep both');
}

const unlessRestored = (id, sh) => `echo ${id} > ${id}.txt\n${thenAndNow(sh)}`;
const FOLLOWS_UP = byTurn('echo 1 > 1.txt', 'echo more >> 1.txt');

export const SCENARIOS = {
  /** One task has failed and another was interrupted, after a retry that saved some work. */
  failed: {
    since: '0.1.0',
    plan: planOf(
      step(1, `echo 1 > 1.txt; echo 1 >> both\necho '{"cost_usd": 1.5}'`),
      step(2, `${afterLanding(1)}\necho 2 > 2.txt; echo 2 >> both`, 'none'),
      step(3, unlessRestored(3, `${awaitSignal('held')}\necho No database; exit 1`)),
      step(4, `echo 4 > 4.txt\n${HOLD}`, 'Task 2'),
      step(5, undefined, 'Task 3, Task 4'),
    ),
    config: { budgets: { perRunUSD: 10 }, planloom: { agents: { shell: { estimateUSD: 1 } } } },
    async reach({ cli }) {
      await cli(1, ...RUN);
      await cli(1, 'run', 'resume', '--retry', '2');
    },
    states: 'merged merged failed interrupted pending',
    finish: resume('--retry', '3', '--confirm-interrupted-tasks', '4'),
    turns: ['3', '4', '5'],
    files: { ...THREE, '4.txt': '4', '5.txt': '5', both: '1\n2' },
  },

  /** An agent was at work at a reboot, and had committed nothing. */
  working: {
    since: '0.1.0',
    plan: planOf(step(1, `echo half > 1.txt\n${HOLD}\necho 1 > 1.txt`), step(2)),
    reach: runUntilHeld,
    states: 'interrupted pending',
    finish: resume('--confirm-interrupted-tasks', '1', '--keep-partial'),
    turns: ['2'],
    files: { ...ONE_TWO, '1.txt': 'half' },
  },

  /** `verify` was running at a reboot. */
  verifying: {
    since: '0.1.0',
    plan: planOf(step(1), step(2)),
    config: { planloom: { verify: HOLD_A_TASK } },
    reach: runUntilHeld,
    states: 'completed pending',
    finish: resume(),
    turns: ['2'],
    files: ONE_TWO,
  },

  'verify-failed': {
    since: '0.1.0',
    plan: planOf(
      step(1, thenAndNow('echo bad > 1.txt; echo kept > notes', 'echo 1 > 1.txt')),
      step(2),
    ),
    config: { planloom: { verify: '! grep -s bad 1.txt' } },
    reach: runTo(1),
    states: 'failed pending',
    finish: tell('1'),
    turns: ['1', '2'],
    files: { ...ONE_TWO, notes: 'kept' },
  },

  conflict: {
    since: '0.1.0',
    ...conflicting(),
    reach: runTo(1),
    states: 'merged conflict pending',
    finish: tell('2'),
    turns: ['2', '3'],
  },

  /** A person has begun the rebase that the conflict's report asks for, and it has stopped. */
  'conflict-in-rebase': {
    since: '0.1.0',
    ...conflicting(),
    async reach({ cli }) {
      const { json } = await cli(1, ...RUN, '--json');
      spawnSync('git', ['rebase', '--onto', json.branch, 'main'], { cwd: json.tasks[1].worktree });
    },
    states: 'merged conflict pending',
    finish(stage) {
      resolveByHand(stage, { both: '1\n2\n' });
      return resume()(stage);
    },
    turns: ['3'],
  },

  /** Every task has landed, and the base has moved since. */
  succeeded: {
    since: '0.1.0',
    plan: planOf(step(1), step(2)),
    async reach({ cli, commit }) {
      await cli(0, ...RUN);
      commit({ mine: 'mine\n' });
    },
    states: 'merged merged',
    finish: ({ cli }) => cli(0, 'runs', 'merge'),
    turns: [],
    branch: 'main',
    files: { ...ONE_TWO, mine: 'mine' },
  },

  /** An agent has asked a question, and left a draft uncommitted. */
  waiting: {
    since: '0.2.0',
    plan: planOf(step(1, byTurn(`echo draft > 1.txt\n${ASK}`, 'echo left >> 1.txt')), step(2)),
    reach: runTo(1),
    states: 'waiting pending',
    finish: tell('1'),
    turns: ['1', '2'],
    files: { ...ONE_TWO, '1.txt': 'draft\nleft' },
  },

  /** A person is reviewing a task, and has edited its worktree. */
  'review-by-person': {
    since: '0.2.0',
    plan: planOf(step(1)),
    config: { planloom: { review: { agent: 'human' } } },
    async reach({ cli }) {
      const { json } = await cli(1, ...RUN, '--json');
      writeFiles(json.tasks[0].worktree, { '1.txt': 'edited\n' });
    },
    states: 'waiting',
    finish: ({ cli }) => cli(0, 'task', 'accept', '1'),
    turns: [],
    files: { '1.txt': 'edited' },
  },

  /** A reviewer was at work at a reboot. Its findings must still reach the task's agent. */
  'review-by-agent': {
    since: '0.2.0',
    plan: planOf(step(1, byTurn('echo stub > 1.txt', 'echo 1 > 1.txt'))),
    config: {
      planloom: {
        review: { agent: 'judge' },
        agents: {
          judge: {
            command: [
              'sh',
              '-ec',
              `cat > /dev/null\n${HOLD}\nif grep -q stub 1.txt
then echo '{"verdict": "changes", "findings": [{"message": "It is a stub"}]}'
else echo '{"verdict": "pass"}'; fi`,
            ],
          },
        },
      },
    },
    reach: runUntilHeld,
    states: 'completed',
    finish: resume(),
    turns: ['1'],
    files: { '1.txt': '1' },
  },

  /** At a reboot, task 2 had finished on top of task 1, which was still in `verify`. */
  'started-early': {
    since: '0.2.0',
    plan: planOf(step(1), step(2, 'cat 1.txt > 2.txt; echo 2 >> 2.txt')),
    config: { planloom: { verify: HOLD_A_TASK, startEarly: true } },
    async reach(stage) {
      await runUntilHeld(stage);
      await logged(stage, 'task.budget_released', 2);
    },
    states: 'completed completed',
    finish: resume(),
    turns: [],
    files: { ...ONE_TWO, '2.txt': '1\n2' },
  },

  /** An agent was resolving its conflict at a reboot. */
  resolving: {
    since: '0.2.0',
    ...conflicting(HOLD),
    reach: startResolving,
    states: 'merged interrupted pending',
    finish: resume('--go-on', '2'),
    turns: ['2', '3'],
  },

  /** Planloom was killed while an agent resolved its conflict, and the agent then finished. */
  'resolved-unseen': {
    since: '0.2.0',
    ...conflicting(HOLD),
    async reach(stage) {
      const { child, finished } = await startResolving(stage);
      const { json } = await stage.cli(0, 'runs', 'show', '--json');
      child.kill('SIGKILL');
      await finished;
      stage.signal('released');
      await until('the agent to end', () =>
        existsSync(join(json.tasks[1].log, '..', 'outcome.json')),
      );
    },
    states: 'merged running pending',
    finish: resume(),
    turns: ['3'],
  },

  /** At a reboot, a follow-up on a landed task was waiting for the only slot. */
  'follow-up-pending': {
    since: '0.2.0',
    plan: planOf(
      step(1, thenAndNow('echo 1 > 1.txt', 'echo more >> 1.txt')),
      step(2, `echo 2 > 2.txt\n${HOLD}`),
    ),
    config: { concurrency: { maxParallelSubagents: 1 } },
    async reach(stage) {
      await runUntilHeld(stage);
      await tell('1')(stage);
    },
    states: 'pending interrupted',
    finish: resume('--go-on', '2'),
    turns: ['1', '2'],
    files: { ...ONE_TWO, '1.txt': '1\nmore' },
  },

  /** A follow-up on a landed task was in `verify` at a reboot. */
  'follow-up-verifying': {
    since: '0.2.0',
    plan: planOf(step(1, FOLLOWS_UP)),
    config: { planloom: { verify: `if grep -q more 1.txt; then\n${HOLD}\nfi` } },
    async reach({ cli, startUntilHeld }) {
      await cli(0, ...RUN);
      await startUntilHeld('task', 'tell', '1', 'Add more');
    },
    states: 'completed',
    finish: resume(),
    turns: [],
    files: { '1.txt': '1\nmore' },
  },

  /** Task 1 failed and was skipped. Task 2 then asked a question. */
  skipped: {
    since: '0.2.0',
    plan: planOf(step(1, 'echo 1 > 1.txt; exit 1'), step(2, byTurn(ASK, 'echo 2 > 2.txt'))),
    async reach({ cli }) {
      await cli(1, ...RUN);
      await cli(1, 'task', 'skip', '1');
    },
    states: 'skipped waiting',
    finish: tell('2'),
    turns: ['2'],
    files: { '2.txt': '2' },
  },

  /** The run has been merged into a base that had moved. It gets a follow-up and a second merge. */
  merged: {
    since: '0.2.0',
    plan: planOf(step(1, FOLLOWS_UP)),
    async reach({ cli, commit }) {
      await cli(0, ...RUN);
      commit({ mine: 'mine\n' });
      await cli(0, 'runs', 'merge');
    },
    states: 'merged',
    async finish(stage) {
      await tell('1')(stage);
      await stage.cli(0, 'runs', 'merge');
    },
    turns: ['1'],
    branch: 'main',
    files: { '1.txt': '1\nmore', mine: 'mine' },
  },

  /** A merge has stopped at a conflict with the base. */
  'base-conflict': {
    since: '0.2.0',
    plan: planOf(step(1), step(2)),
    async reach({ cli, commit }) {
      await cli(0, ...RUN);
      commit({ '1.txt': 'mine\n' });
      await cli(1, 'runs', 'merge');
    },
    states: 'merged merged',
    finish(stage) {
      resolveByHand(stage, { '1.txt': 'mine\n1\n' });
      return stage.cli(0, 'runs', 'merge');
    },
    turns: [],
    branch: 'main',
    files: { ...ONE_TWO, '1.txt': 'mine\n1' },
  },

  /** Task 1 waited for task 2, which it had named. At a reboot, it was being repaired after a failed `verify`. */
  repairing: {
    since: '0.3.0',
    plan: planOf(
      step(
        1,
        `if [ ! -e 2.txt ]; then touch "$SIGNALS/asked"; echo '{"task_status": "blocked", "needs": ["2"]}'
elif [ ! -e 1.txt ]; then echo bad > 1.txt
else\n${HOLD}\necho 1 > 1.txt; fi`,
      ),
      step(2, `${awaitSignal('asked')}\necho 2 > 2.txt`, 'none'),
    ),
    config: { planloom: { repair: true, verify: '! grep -s bad 1.txt' } },
    reach: runUntilHeld,
    states: 'interrupted merged',
    finish: resume('--go-on', '1'),
    turns: ['1'],
    files: ONE_TWO,
  },

  /** Task 1 could not pass alone and landed with task 2. The final review was at work at a reboot. */
  'final-review': {
    since: '0.3.0',
    plan: planOf(step(1, FOLLOWS_UP), step(2)),
    config: {
      planloom: {
        verify: 'test ! -e 1.txt || test -e 2.txt',
        review: { agent: 'judge', final: true, tasks: false },
        agents: {
          judge: {
            command: [
              'sh',
              '-ec',
              `cat > /dev/null\n${HOLD}\nif grep -q more 1.txt; then echo '{"verdict": "pass"}'
else echo '{"verdict": "changes", "findings": [{"file": "1.txt", "line": 1, "message": "Add more"}]}'; fi`,
            ],
          },
        },
      },
    },
    async reach({ cli, root, startUntilHeld }) {
      await cli(1, ...RUN);
      await startUntilHeld('task', 'land-with', '1', '2');
      const lock = join(root, '.claude', 'run-state', 'git.lock');
      await until('the removal of worktrees to end', () => !existsSync(lock));
    },
    states: 'merged merged',
    finish: resume(),
    turns: ['1'],
    files: { ...ONE_TWO, '1.txt': '1\nmore' },
  },
};

export const scenariosOf = (release) =>
  Object.keys(SCENARIOS).filter(
    (name) => SCENARIOS[name].since.localeCompare(release, 'en', { numeric: true }) <= 0,
  );
