import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { renderPullRequestBody } from '../../../../src/engine/run/view/report';
import { assertSucceeded, giveSignal, planOf, task } from '../support';
import { agentOf, ask, byTurn, say, steerable, untilState } from './support';

const done = (fields) => say({ task_status: 'done', ...fields });
const finding = (message) => ({ file: '1.txt', line: 1, message });
const WRITE = 'echo "turn $PLANLOOM_TURN" > $PLANLOOM_TASK_ID.txt';

describe('what agents and people are told', () => {
  let project, view, report;

  before('a question, a review with findings, and a follow-up', async () => {
    const first = byTurn(
      ask('Left or right?'),
      `${WRITE}; echo 2 > a.test.js; ${done({ message: 'It pads left.', notes: 'It is named padWalrus.', commit_message: 'feat: pad' })}`,
      `${WRITE}; echo "{\\"task_status\\":\\"done\\",\\"message\\":\\"Handled it.\\",\\"concerns\\":[\\"See $PWD/1.txt\\"]}"`,
      WRITE,
    );
    const reviewer = `case $PLANLOOM_TASK_ID:$(cat 1.txt) in
      '1:turn 2') ${say({ verdict: 'changes', findings: [finding('The empty case is missing. Add it.')] })};;
      '1:turn 3') cp "$SIGNALS/review-1-0" "$SIGNALS/second-review"; ${say({ verdict: 'pass' })};;
      2:*) ${say({ verdict: 'pass', findings: [finding('It has no index.')] })};;
      *) ${say({ verdict: 'pass' })};;
    esac`;
    project = steerable(
      planOf(task(1), task(2, { needs: 'Task 1' }), task(3, { needs: 'Task 2' })),
      {
        sh: `if [ $PLANLOOM_TASK_ID = 1 ]; then\n${first}\nelse ${WRITE}; fi`,
        planloom: { review: { agent: 'critic' }, agents: { critic: agentOf(reviewer, 'review') } },
        files: { 'a.test.js': '1\n' },
      },
    );
    await project.run();
    assertSucceeded(await project.steer({ kind: 'tell', task: '1', text: 'Left, please' }));
    view = await project.steer({ kind: 'tell', task: '1', text: 'Also pad numbers. They matter.' });
    assertSucceeded(view);
    report = readFileSync(view.report, 'utf8');
  });

  it("names the other tasks' files, and a plan that can be read", () => {
    const prompt = project.mark('prompt-1-1');
    assert.match(prompt, /<other-tasks>[^]*Task 2, "Write 2" \(not started\): 2\.txt/);
    assert.equal(
      readFileSync(/documents beside it: (.*)/.exec(prompt)[1], 'utf8'),
      readFileSync(project.path('plan.md'), 'utf8'),
    );
  });

  it('passes on the notes of every task that a task builds on, from any turn', () => {
    assert.match(project.mark('prompt-3-1'), /Task 1, "Write 1": It is named padWalrus\./);
  });

  it('tells a follow-up that its earlier work has landed', () => {
    assert.match(project.mark('prompt-1-4'), /Also pad numbers[^]*Your earlier work has landed/);
  });

  it('gives a reviewer the conversation, its earlier findings, the files and the plan', () => {
    assert.match(
      project.mark('second-review'),
      /asked: Left or right\?\n- The user said: Left, please[^]*<earlier-findings>[^]*empty case[^]*1\.txt \(added\)[^]*<edited-tests>[^]*a\.test\.js[^]*beside it: .*plan\.md/,
    );
  });

  it('gives each further commit its own subject', () => {
    assert.deepEqual(
      project.subjects().filter((subject) => !/^Task [23]/.test(subject)),
      [
        'feat: pad',
        'Task 1: Address review: The empty case is missing',
        'Task 1: Follow-up: Also pad numbers',
      ],
    );
  });

  it('tells a reviewer of the work about every turn, in the report and the pull request', () => {
    const body = renderPullRequestBody(view, view.tasks);
    for (const text of [report, body]) {
      assert.match(
        text,
        /Needs your attention[^]*Task 1: See [^]*Task 2 passed review with a minor finding: 1\.txt:1: It has no index/,
      );
      assert.match(
        text,
        /Left or right\?[^]*Left, please[^]*It pads left[^]*empty case[^]*Handled it[^]*Also pad numbers/,
      );
    }
    assert.match(body, /Task 1: See 1\.txt/);
  });

  it('leads with the open findings of the final review, and lists what the run did by itself', () => {
    const [one, two, three] = view.tasks;
    const repairs = [{ cause: 'conflict', message: 'It conflicted in a.js.\nMore', costUSD: 0.4 }];
    const tasks = [
      { ...one, repairs, learnedNeeds: ['3'] },
      { ...two, overruled: ['review', 'credentials'] },
      { ...three, startedOnDrafts: ['2'], savedMs: 90_000, wastedUSD: 0.25 },
    ];
    const findings = [{ ...finding('Never exported <b>'), task: '1' }];
    const more = {
      finalReview: { state: 'changes', findings, rounds: 2, costUSD: 1, error: null },
      proposedTasks: [{ name: 'Add docs', text: 'Describe it.', from: '2' }],
      flakyChecks: ['verify (Task 2)'],
    };
    const body = renderPullRequestBody({ ...view, ...more }, tasks);
    for (const text of [
      '## Needs your attention\n\n- Open finding of the final review: 1.txt:1: Never exported \\<b\\>',
      'Task 2 was accepted with an open finding: 1.txt:1: It has no index.',
      'Task 2 was accepted although it failed the credentials check.',
      'on the same commit: verify (Task 2)',
      'It left 1 finding open after 2 rounds of fixes. Cost: \\$1.00.',
      '- Task 1, conflict, cost \\$0.40: It conflicted in a.js.\n',
      'Task 1 turned out to need Task 3.',
      'saved 1 min 30 s of waiting in all, and wasted \\$0.25',
      '### Add docs\n\nProposed by Task 2.',
    ])
      assert.ok(body.includes(text), `${text}\nis not in\n${body}`);
  });

  it('tells an agent that it was interrupted, or that it starts afresh', async () => {
    const sh = `[ -e "$SIGNALS/began" ] || { ${giveSignal('began')}; sleep 600; }; ${ask('Which?')}`;
    const stopped = steerable(planOf(task(1)), { sh });
    const handle = await stopped.start();
    await stopped.signalled('began');
    await stopped.send({ kind: 'stop', task: '1' });
    await untilState(handle, 1, 'interrupted');
    await handle.finished;
    await stopped.steer({ kind: 'tell', task: '1', text: 'Use tabs.' });
    assert.match(stopped.mark('prompt-1-2'), /Use tabs\.[^]*Your last turn was interrupted/);
    await stopped.steer({ kind: 'retry', task: '1' });
    assert.match(stopped.mark('prompt-1-1'), /An earlier attempt at this task was abandoned/);
  });
});
