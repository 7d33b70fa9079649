import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { amendRun } from '../../../../src/engine';
import { readConflict, resolveFile } from '../../../../src/engine/run/operations/resolve';
import { steer } from '../../../../src/engine/run/operations/steer';
import { nextSteps } from '../../../../src/engine/run/view/next-steps';
import { planloom } from '../../../support/cli';
import { writeFiles } from '../../../support/repo';
import { agentOf, ask, byTurn, say, steerable } from '../conversation/support';
import {
  afterLanding,
  assertSucceeded,
  eventsOf,
  planOf,
  statesOf,
  task,
  taskOf,
} from '../support';

const NONE = { needs: 'none' };
const afterEvent = (event, id) =>
  `until grep -qs '"${event}","task_id":"${id}"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;
const afterFailures = (times) =>
  `until [ $(grep -c '"task.failed"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson") -ge ${times} ]; do sleep 0.05; done`;
const blockedOn = (...needs) => say({ task_status: 'blocked', needs, message: 'I need it' });
const tell = (task, text = 'Continue') => ({ kind: 'tell', task, text });

describe('a further turn', () => {
  const asks = 'echo a > a.txt; git add -A; git commit -qm Mine; echo b > 2.txt';

  it('starts on the current tip, with its commits and its uncommitted work', async () => {
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: `${afterEvent('task.waiting', 2)}; echo one > 1.txt` }),
        task(2, { ...NONE, sh: byTurn(`${asks}; ${ask('Which?')}`, 'cat 1.txt >> 2.txt') }),
      ),
    );
    await project.run();
    assertSucceeded(await project.steer(tell('2')));
    assert.equal(project.show('2.txt'), 'b\none');
    assert.deepEqual(project.subjects(), ['Task 1: Write 1', 'Mine', 'Task 2: Write 2']);
  });

  it('waits for a person if that conflicts, and then gets its message', async () => {
    const project = steerable(planOf(task(1, NONE), task(2, NONE)), {
      sh: `if [ $PLANLOOM_TASK_ID = 1 ]; then ${afterEvent('task.waiting', 2)}; echo one | tee 1.txt > both; else ${byTurn(`echo two > both; ${ask('Which?')}`, 'touch 2.txt')}; fi`,
    });
    await project.run();
    const halted = await project.steer(tell('2', 'The left one'));
    assert.deepEqual([halted.halt.reason, taskOf(halted, 2).turn], ['conflict', 1]);
    const conflict = await readConflict(project.root, halted.run, '2');
    writeFiles(conflict.worktree, { both: 'one\ntwo\n' });
    await resolveFile(conflict, 'both', 'edited');
    assertSucceeded(await project.resume());
    assert.match(project.mark('prompt-2-2'), /The left one/);
    assert.deepEqual([project.show('both'), project.show('2.txt')], ['one\ntwo', '']);
  });

  it('gets a secret that the user sent, which the log does not', async () => {
    const secret = 'Zq8fK2mVx9Lp4RtY7wNc';
    const project = steerable(planOf(task(1)), {
      sh: byTurn(ask('Token?'), 'touch 1.txt'),
      files: { '.gitignore': '.env\n' },
    });
    project.write({ '.env': `API_TOKEN=${secret}\n` });
    await project.run();
    const view = await project.steer(tell('1', `Use ${secret}`));
    assert.equal(eventsOf(view, 'task.told')[0].message, 'Use [hidden]');
    assert.ok(project.mark('prompt-1-2').includes(secret));
  });
});

describe('an agent that names a dependency', () => {
  it('waits for it with nobody there, unless it is unknown or would make a cycle', async () => {
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: byTurn(blockedOn('Task 2'), 'cp 2.txt 1.txt') }),
        task(2, { ...NONE, sh: `${afterEvent('task.told', 1)}; echo two > 2.txt` }),
        task(3, { ...NONE, sh: blockedOn('9') }),
        task(4, { ...NONE, sh: blockedOn('5') }),
        task(5, { needs: 'Task 4' }),
      ),
    );
    const view = await project.run();
    assert.deepEqual(statesOf(view), {
      1: 'merged',
      2: 'merged',
      3: 'waiting',
      4: 'waiting',
      5: 'pending',
    });
    assert.deepEqual([project.show('1.txt'), taskOf(view, 1).learnedNeeds], ['two', ['2']]);
    assert.match(taskOf(view, 3).waiting.message, /task "9", which the plan does not have/);
    assert.match(taskOf(view, 4).waiting.message, /cycle/);
  });

  it('gets it under --only too, with what that task needs', async () => {
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: byTurn(blockedOn('3'), 'cp 3.txt 1.txt') }),
        task(2, NONE),
        task(3, { needs: 'Task 2', sh: 'echo three > 3.txt' }),
        task(4, NONE),
      ),
    );
    const view = await project.run({ only: ['1'] });
    assert.deepEqual(statesOf(view), { 1: 'merged', 2: 'merged', 3: 'merged', 4: 'pending' });
    assert.equal(view.halt.reason, 'paused');
  });
});

describe('a failed verify', () => {
  it('is run again before the task is blamed, and the result names the flaky check', async () => {
    const verify =
      '[ ! -e 1.txt ] || [ -e "$SIGNALS/flaked" ] || { touch "$SIGNALS/flaked"; false; }';
    const view = await steerable(planOf(task(1)), { planloom: { verify } }).run();
    assertSucceeded(view);
    assert.deepEqual([taskOf(view, 1).turn, view.flakyChecks], [1, [`${verify} (Task 1)`]]);
  });

  it('costs no turn if the base is broken, and is checked again once that is fixed', async () => {
    // The early check of the base is given up once no agent is at work, so the agent waits for it.
    const sh = `until grep -qs '"event":"run.note"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done; touch 1.txt`;
    const project = steerable(planOf(task(1, { sh })), {
      planloom: { verify: 'test -e "$SIGNALS/fixed"', repair: true },
    });
    const halted = await project.run();
    assert.equal(halted.halt.reason, 'base');
    assert.match(halted.notes[0], /The base is broken/);
    assert.equal(nextSteps(halted).at(-1).command, `planloom run resume ${halted.run}`);
    project.signal('fixed');
    const view = await project.resume();
    assertSucceeded(view);
    assert.equal(taskOf(view, 1).turn, 1);
  });
});

describe('a task that cannot pass alone', () => {
  const planloom = { verify: '[ ! -e 1.txt ] || [ -e 3.txt ]' };
  const rest = [
    task(2, { needs: 'Task 1', sh: 'cp 1.txt 2.txt' }),
    task(3, { needs: 'Task 2', sh: 'cat 1.txt 2.txt > 3.txt' }),
  ];

  it('lands in one move with the task that makes it pass, and those between', async () => {
    const project = steerable(
      planOf(task(1, { needs: 'none\n\n**lands_with:** Task 3' }), ...rest),
      { planloom },
    );
    const view = await project.run();
    assertSucceeded(view);
    assert.deepEqual(
      project.subjects(),
      [1, 2, 3].map((id) => `Task ${id}: Write ${id}`),
    );
    assert.deepEqual([project.show('3.txt'), eventsOf(view, 'task.merged').length], ['1\n1', 1]);
    assert.deepEqual(
      view.tasks.map(({ commits }) => commits.length),
      [1, 1, 1],
    );
  });

  it('can be joined to a later task by the user', async () => {
    const project = steerable(planOf(task(1, NONE), ...rest), { planloom });
    assert.ok(taskOf(await project.run(), 1).commands.includes('land-with'));
    await assert.rejects(
      project.send({ kind: 'land-with', task: '1', with: '1' }),
      /must come after/,
    );
    assertSucceeded(await project.steer({ kind: 'land-with', task: '1', with: '3' }));
  });
});

describe('repair', () => {
  const repair = { repair: true, verify: '! grep -qs broken *.txt' };

  it('keeps the last try for when every earlier task has landed, and lists each repair', async () => {
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: `${afterFailures(2)}; echo one > 1.txt` }),
        task(2, {
          ...NONE,
          sh: `${say({ cost_usd: 0.5 })}; cp 1.txt 2.txt || echo broken > 2.txt`,
        }),
      ),
      { planloom: repair },
    );
    const view = await project.run();
    assertSucceeded(view);
    assert.equal(project.show('2.txt'), 'one');
    const { repairs } = taskOf(view, 2);
    assert.deepEqual(
      repairs.map(({ cause, costUSD }) => [cause, costUSD]),
      [
        ['verify_failed', 0.5],
        ['verify_failed', 0.5],
      ],
    );
  });

  it("fixes a conflict and a task's own check, and carries on past a task that still fails", async () => {
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: 'echo one | tee 1.txt > both' }),
        task(2, {
          ...NONE,
          sh: byTurn(
            `${afterLanding(1)}; echo two | tee 2.txt > both`,
            "printf 'one\\ntwo\\n' > both",
          ),
        }),
        task(3, {
          needs: 'Task 2\n\n**check:** `grep -x 2 3.txt`',
          sh: 'echo $PLANLOOM_TURN > 3.txt',
        }),
        task(4, { needs: 'Task 3', sh: 'echo broken > 4.txt' }),
        task(5, { ...NONE, sh: `${afterFailures(4)}; touch 5.txt` }),
      ),
      { planloom: repair },
    );
    const view = await project.run();
    assert.deepEqual(Object.values(statesOf(view)), [
      'merged',
      'merged',
      'merged',
      'failed',
      'merged',
    ]);
    assert.deepEqual(
      view.tasks.map(({ repairs }) => repairs.map(({ cause }) => cause).join()),
      ['', 'conflict', 'check_failed', 'verify_failed,verify_failed', ''],
    );
    assert.equal(project.show('both'), 'one\ntwo');
    assertSucceeded(await project.steer({ kind: 'skip', task: '4' }));
  });

  it('renumbers a migration that clashes with one that landed first', async () => {
    const add = (name) =>
      `mkdir -p migrations; rm -f migrations/*${name}*; touch migrations/$(($(ls migrations | wc -l) + 1))_${name}.sql`;
    const project = steerable(
      planOf(
        task(1, { ...NONE, sh: add('tags') }),
        task(2, { ...NONE, sh: `${add('notes')}; ${afterLanding(1)}` }),
      ),
      { planloom: { repair: true } },
    );
    assertSucceeded(await project.run());
    assert.deepEqual(
      project.filesOn().filter((path) => path.endsWith('.sql')),
      ['migrations/1_tags.sql', 'migrations/2_notes.sql'],
    );
  });
});

describe('the final review', () => {
  it('sends a finding to the task that wrote the line, and proposes the rest as tasks', async () => {
    const findings = [
      { file: '1.txt', line: 1, message: 'It is a stub' },
      { message: 'Export the feature. Nothing does.' },
    ];
    const judge = agentOf(
      `[ -z "$PLANLOOM_TASK_ID" ]; ${say({ cost_usd: 0.25 })}; if [ -e 4.txt ]; then ${say({ verdict: 'pass' })}; elif grep -q stub 1.txt; then ${say({ verdict: 'changes', findings })}; else ${say({ verdict: 'changes', findings: findings.slice(1) })}; fi`,
    );
    const proposal = say({
      task_status: 'done',
      new_tasks: [{ name: 'Write the docs', text: '## Task 9: Hidden' }],
    });
    const project = steerable(planOf(task(1, NONE), task(2, { needs: 'Task 1' })), {
      sh: `${say({ cost_usd: 0 })}; ${byTurn('echo stub > $PLANLOOM_TASK_ID.txt', 'echo whole > 1.txt')}; [ $PLANLOOM_TASK_ID != 2 ] || ${proposal}`,
      planloom: { review: { agent: 'judge', final: true, tasks: false }, agents: { judge } },
    });
    const view = await project.run();
    assertSucceeded(view);
    assert.deepEqual(
      [project.show('1.txt'), view.costUSD, eventsOf(view, 'task.reviewed')],
      ['whole', 0.5, []],
    );
    const shown = await planloom(['runs', 'show'], { cwd: project.root });
    assert.match(shown.stdout, /Final review +has open findings \(cost: \$0\.50\)/);
    assert.deepEqual([view.finalReview.state, view.finalReview.findings.length], ['changes', 1]);
    assert.deepEqual(
      view.proposedTasks.map(({ name, from }) => [name, from]),
      [
        ['Write the docs', '2'],
        ['Export the feature.', null],
      ],
    );

    const cwd = project.root;
    await assert.rejects(
      amendRun({ cwd, addProposed: true, approve: () => false }),
      /not approved/,
    );
    assert.ok(!project.hasMark('prompt-3-1'));
    const amended = await amendRun({ cwd, addProposed: true, approve: () => true });
    assertSucceeded(amended);
    assert.deepEqual(
      [amended.tasks.length, amended.proposedTasks, amended.finalReview.state],
      [4, [], 'pass'],
    );
    assert.match(
      readFileSync(project.path('plan.md'), 'utf8'),
      /Task 3: Write the docs[^]*> ## Task 9/,
    );
  });
});

describe('a command to a run that has ended', () => {
  it('starts only the task that it names if the run was paused, and obeys a changed config', async () => {
    const sh = 'echo $PLANLOOM_TURN >> $PLANLOOM_TASK_ID.txt';
    const project = steerable(planOf(task(1, { ...NONE, sh }), task(2, { ...NONE, sh })));
    await project.run({ only: ['1'] });
    assert.deepEqual(statesOf(await project.steer(tell('1'))), { 1: 'merged', 2: 'pending' });
    assertSucceeded(await project.resume());
    project.configure({ planloom: { verify: '! grep -q 3 1.txt' } });
    await assert.rejects(project.send(tell('1')), /was not approved/);
    let shown;
    const approve = ({ agents }) => Boolean((shown = agents.map(({ name }) => name)));
    const handle = await steer(project.root, undefined, [tell('1')], { approve });
    assert.equal(taskOf(await handle.finished, 1).errorType, 'verify_failed');
    assert.deepEqual(shown, ['shell'], 'The approval shows the agent that the follow-up runs');
  });
});
