// Random histories of one run on real git: follow-ups, skips, retries, amendments, partial merges
// and rewrites of the base. `PLANLOOM_HISTORY_SEEDS=1-50` runs more of them.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amendRun, mergeRun } from '../../../src/engine/api/lifecycle';
import { canMerge } from '../../../src/engine/run/view/next-steps';
import { seeded } from '../../support/random';
import { seedsIn } from '../survival/rig';
import { ask, steerable } from './conversation/support';
import { planOf, task } from './support';

const STEPS = 8;

/**
 * Each turn appends a line that no other turn writes, and notes it among the signals. The first also
 * leaves a stray file, which the user may remove from the base.
 */
function taskCalled(name, asks) {
  const sh = [
    `echo >> "$SIGNALS/${name}"; line=${name}-$(grep -c '' "$SIGNALS/${name}")`,
    `echo $line >> ${name}.txt; echo $line >> "$SIGNALS/written"`,
    `[ $line != ${name}-1 ] || { echo stray ${name} > ${name}.stray; ${asks ? ask('Which?') : ':'}; }`,
  ].join('\n');
  return task(0, { name, needs: 'none', files: [`Create: \`${name}.txt\``], sh });
}

function renumbered(plan) {
  let id = 0;
  return plan.replace(/^### Task \d+/gm, () => `### Task ${++id}`);
}

async function history(seed, steps) {
  const random = seeded(seed);
  const names = [
    'amber',
    'birch',
    'cedar',
    'dune',
    'elm',
    'fern',
    'gorse',
    'heath',
    'ivy',
    'juniper',
    'kelp',
  ];
  const newTask = () => taskCalled(names.shift(), random.chance(0.3));
  const project = steerable(renumbered(planOf(newTask(), newTask(), newTask())));
  const { git, root: cwd } = project;
  const plan = () => readFileSync(project.path('plan.md'), 'utf8');
  const removed = [];
  let view = await project.run(random.chance(0.6) ? { only: [String(random.int(1, 3))] } : {});
  const withState = (wanted) => view.tasks.filter(({ state }) => state === wanted);
  const send = async (kind, { id, name }) => {
    steps.push(`${kind} ${name}`);
    view = await project.steer({ kind, task: id, text: 'More' });
  };

  async function merge() {
    const result = await mergeRun({ cwd });
    assert.match(result.outcome, /merged|nothing/, result.message);
    view = result.run;
    check();
  }
  const actions = {
    merge,
    async resume() {
      if (view.status === 'halted') view = await project.resume();
    },
    followUp: () => send('tell', random.pick(withState('merged'))),
    async amend() {
      const [title, ...tasks] = plan().split(/^(?=### Task)/m);
      tasks.splice(random.int(0, tasks.length), 0, `${newTask()}\n`);
      project.commit({ 'plan.md': renumbered(title + tasks.join('')) }, 'Add a task');
      view = await amendRun({ cwd, approve: () => true });
    },
    moveBase: () => project.commit({ [`mine-${steps.length}`]: '' }, 'Mine'),
    async mergeAndUndo() {
      const before = git('rev-parse', 'main');
      await merge();
      git('reset', '-q', '--hard', before);
    },
    async mergeAndSquashOutAFile() {
      const before = git('rev-parse', 'main');
      await merge();
      const strays = git('diff', '--name-only', '--diff-filter=A', before, 'main', '--', '*.stray');
      if (!strays) return;
      removed.push(random.pick(strays.split('\n')));
      git('reset', '-q', '--soft', before);
      git('rm', '-qf', removed.at(-1));
      git('commit', '-qm', 'Squashed');
    },
  };

  const linesIn = (...revisions) =>
    git('grep', '-h', '-e', '', ...revisions, '--', '*.txt').split('\n');
  function check() {
    const onMain = linesIn('main');
    const kept = linesIn('main', ...view.savedWork.map(({ ref }) => ref));
    const written = project.mark('written').trim().split('\n');
    assert.deepEqual(onMain, [...new Set(onMain)], 'No line is on the base twice');
    assert.deepEqual(
      written.filter((line) => !kept.includes(line)),
      [],
      'No line is lost',
    );
    assert.deepEqual(
      project.filesOn('main').filter((path) => removed.includes(path)),
      [],
    );
    for (const [, name, box] of plan().matchAll(/^### Task \d+: (\w+)[^]*?- \[(.)\]/gm)) {
      const own = written.filter((line) => line.startsWith(name));
      const hasLanded = withState('merged').some((each) => each.name === name);
      assert.equal(box === 'x', hasLanded, `${name} is ticked exactly if it has landed`);
      // A retry starts clean, so the first line is then saved and does not land.
      const expected = hasLanded ? own.slice(steps.includes(`retry ${name}`) ? 1 : 0) : [];
      assert.deepEqual(
        onMain.filter((line) => line.startsWith(name)),
        expected,
      );
      const turns = steps.filter((step) => [`tell ${name}`, `retry ${name}`].includes(step));
      assert.ok(own.length <= turns.length + 1, `${name} ran more often than it was asked to`);
    }
  }

  async function answerQuestions() {
    for (let waiting; (waiting = withState('waiting')[0]);)
      await send(random.pick(['tell', 'accept', 'skip', 'retry']), waiting);
  }
  for (let step = 0; step < STEPS; step++) {
    await answerQuestions();
    const name = random.pick(
      canMerge(view) && withState('merged').length > 0 ? Object.keys(actions) : ['amend'],
    );
    steps.push(name);
    await actions[name]();
  }
  for (await answerQuestions(); view.status !== 'succeeded'; await answerQuestions()) {
    assert.equal(view.halt.reason, 'paused', view.halt.message);
    view = await project.resume();
  }
  await merge();
}

describe('a random history on real git', () => {
  for (const seed of seedsIn(process.env.PLANLOOM_HISTORY_SEEDS ?? '1-3')) {
    it(`loses no line, and ticks exactly what has landed: seed ${seed}`, async () => {
      const steps = [];
      await history(seed, steps).catch((error) => {
        error.message += `\nAfter: ${steps.join(', ')}`;
        throw error;
      });
    });
  }
});
