// Random histories of one run on real git: follow-ups, skips, retries, amendments, partial merges,
// conflicts and rewrites of the base, with and without `verify`.
// `PLANLOOM_HISTORY_SEEDS=1-50` runs more of them.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { amendRun, mergeRun } from '../../../src/engine/api/lifecycle';
import { readConflict } from '../../../src/engine/run/operations/resolve';
import { canMerge } from '../../../src/engine/run/view/next-steps';
import { seeded } from '../../support/random';
import { gitIn } from '../../support/repo';
import { seedsIn } from '../survival/rig';
import { ask, steerable } from './conversation/support';
import { planOf, task } from './support';

const STEPS = 8;

/**
 * Each turn appends a line that no other turn writes, and notes it among the signals. The first also
 * leaves a stray file, which the user may remove from the base. A task that `shares` adds its name
 * to a common file, where it conflicts with any other that runs beside it.
 */
function taskCalled(name, asks, shares) {
  const sh = [
    `echo >> "$SIGNALS/${name}"; line=${name}-$(grep -c '' "$SIGNALS/${name}")`,
    `echo $line >> ${name}.txt; echo $line >> "$SIGNALS/written"`,
    `[ $line != ${name}-1 ] || { echo stray ${name} > ${name}.stray; ${asks ? ask('Which?') : ':'}; }`,
    shares ? `[ $line != ${name}-1 ] || echo ${name} >> common` : '',
  ].join('\n');
  return task(0, { name, needs: 'none', files: [`Create: \`${name}.txt\``], sh });
}

/** Notes each tree that it passes, apart from the plan, which gets its ticks afterwards. */
const VERIFY = `git ls-tree HEAD | grep -v plan.md | cut -c13-20 | xargs >> "$SIGNALS/passed"`;

/** Resolves each conflict in a worktree by keeping every line of both sides once. */
function keepBothSides(worktree) {
  const git = gitIn(worktree);
  for (const path of git('diff', '--name-only', '--diff-filter=U').split('\n')) {
    const lines = readFileSync(join(worktree, path), 'utf8').match(/^\w.*\n/gm);
    writeFileSync(join(worktree, path), [...new Set(lines)].sort().join(''));
  }
  git('add', '--all');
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
  const sharing = [];
  function newTask() {
    const [name, asks] = [names.shift(), random.chance(0.3)];
    if (!asks && random.chance(0.6)) sharing.push(name);
    return taskCalled(name, asks, sharing.includes(name));
  }
  const verify = seed % 2 === 1 ? VERIFY : undefined;
  const project = steerable(renumbered(planOf(newTask(), newTask(), newTask())), {
    planloom: { verify },
  });
  const { git, root: cwd } = project;
  const plan = () => readFileSync(project.path('plan.md'), 'utf8');
  const [removed, mine] = [[], []];
  let view = await project.run(random.chance(0.6) ? { only: [String(random.int(1, 3))] } : {});
  const withState = (wanted) => view.tasks.filter(({ state }) => state === wanted);
  const send = async (kind, { id, name }) => {
    steps.push(`${kind} ${name}`);
    view = await project.steer({ kind, task: id, text: 'More' });
  };

  async function merge() {
    let result = await mergeRun({ cwd });
    for (; result.outcome === 'conflict'; result = await mergeRun({ cwd })) {
      steps.push('resolve on the base');
      keepBothSides(result.run.baseConflict.worktree);
    }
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
    async editAndMerge() {
      const path = `${random.pick(withState('merged')).name}.txt`;
      const text = project.filesOn('main').includes(path) ? `${project.show(path, 'main')}\n` : '';
      mine.push(`user-${steps.length}`);
      project.commit({ [path]: `${text}${mine.at(-1)}\n` }, 'Mine');
      await merge();
    },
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
      [...written, ...mine].filter((line) => !kept.includes(line)),
      [],
      'No line is lost',
    );
    assert.deepEqual(
      project.filesOn('main').filter((path) => removed.includes(path)),
      [],
    );
    const landed = withState('merged');
    assert.deepEqual(
      project.filesOn('main').includes('common')
        ? project.show('common', 'main').split('\n').sort()
        : [],
      sharing.filter((name) => landed.some((each) => each.name === name)),
    );
    const history = git('rev-list', 'main');
    for (const { name, commits } of verify ? landed : []) {
      if (!history.includes(commits.at(-1))) continue;
      const entries = git('ls-tree', commits.at(-1)).split('\n');
      const tree = entries.flatMap((entry) =>
        entry.endsWith('plan.md') ? [] : entry.slice(12, 20),
      );
      const passed = project.mark('passed').split('\n');
      assert.ok(passed.includes(tree.join(' ')), `${name} ends on a tree that passed`);
    }
    for (const [, name, box] of plan().matchAll(/^### Task \d+: (\w+)[^]*?- \[(.)\]/gm)) {
      const own = written.filter((line) => line.startsWith(name));
      const hasLanded = landed.some((each) => each.name === name);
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
    for (let held; (held = withState('conflict')[0] ?? withState('waiting')[0]);) {
      if (held.state === 'waiting')
        await send(random.pick(['tell', 'accept', 'skip', 'retry']), held);
      else {
        steps.push(`resolve ${held.name}`);
        keepBothSides((await readConflict(cwd, view.run, held.id)).worktree);
        view = await project.resume();
      }
    }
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
  for (const seed of seedsIn(process.env.PLANLOOM_HISTORY_SEEDS ?? '5-7')) {
    it(`loses no line, and ticks exactly what has landed: seed ${seed}`, async () => {
      const steps = [];
      await history(seed, steps).catch((error) => {
        error.message += `\nAfter: ${steps.join(', ')}`;
        throw error;
      });
    });
  }
});
