// One run for each agent, in which everything that can go wrong is put right with nobody there.
import assert from 'node:assert/strict';
import { planOf, task } from '../cli/support';
import { describeWithAgents } from './agents';
import { reports } from './model';
import { processesIn } from './offline';
import { runPlan } from './run-plan';

const FINDING = { file: '1.txt', line: 1, message: 'The total is never shown.' };
const REVIEWS = {
  '<earlier-findings>': [{ say: '{"verdict": "pass"}' }],
  'Review the whole result': [{ say: JSON.stringify({ verdict: 'changes', findings: [FINDING] }) }],
};

const NEEDS = reports('I need its file.', 'blocked', { needs: ['2'] });
const DONE = reports('Done.', 'done');

/** Tasks 2 and 3 both edit a file that neither declares. Only the later to land takes the last steps. */
const clashing = (id) => [
  { run: `echo ${id} > ${id}.txt; echo "line ${id}" >> list.txt` },
  DONE,
  { run: 'printf "start\\nline 2\\nline 3\\n" > list.txt' },
];

const STEPS = {
  1: [NEEDS, { run: 'cp 2.txt 1.txt' }, DONE, { run: 'echo total >> 1.txt' }],
  2: clashing(2),
  3: clashing(3),
  4: [{ write: 'greet.js', content: "exports.greet = () => 'hello';\n" }],
  5: [
    { write: 'greet.test.js', content: "console.log('It says', require('./greet').greet());\n" },
    { run: 'node greet.test.js' },
  ],
};

const ON_A_DRAFT = [
  `### Task 4: Write the greeting

**Files:**
- Create: \`greet.js\`

**depends_on:** none

- [ ] **Step 1: Write \`greet.js\`**

\`\`\`js
exports.greet = () => 'hello from the plan';
\`\`\`
`,
  `### Task 5: Print the greeting

**Files:**
- Create: \`greet.test.js\`

**depends_on:** Task 4

- [ ] **Step 1: Print what \`greet()\` returns**
`,
];

for (const [agent, reviewer] of Object.entries({ claude: 'codex', codex: 'claude' })) {
  describeWithAgents(`a run of the real ${agent} that repairs itself`, () => {
    const drafts = agent === 'claude';
    let run;
    const seqOf = (id, name, index = 0) => run.eventsOf(id, name)[index].seq;

    before('run the plan', async function () {
      this.timeout(1_200_000);
      const tasks = [1, 2, 3].map((id) => task(id, { needs: 'none' }));
      const review = { agent: reviewer, final: true, tasks: false };
      run = await runPlan(planOf(...tasks, ...(drafts ? ON_A_DRAFT : [])), STEPS, {
        planloom: { agent, repair: true, drafts, review, verify: 'test -f list.txt' },
        concurrency: { maxParallelSubagents: 5 },
        files: { 'list.txt': 'start\n' },
        scripts: REVIEWS,
      });
      assert.deepEqual([run.code, run.status], [0, 'succeeded'], run.stderr);
      assert.deepEqual(processesIn(run.root), []);
    });

    it('waits for the task that its agent needs, and continues in the same session', () => {
      assert.ok(seqOf('2', 'task.merged') < seqOf('1', 'task.started', 1));
      const { prompt } = run.requestsOf('1').find(({ answers }) => answers.includes(NEEDS.say));
      assert.match(prompt, /Landed: Task 2, "Write 2": 2\.txt, list\.txt/);
      assert.equal(run.sessionsOf('1').size, 1);
      assert.deepEqual(run.tasks[0].learnedNeeds, ['2']);
    });

    it('repairs a conflict, and reports what that cost', () => {
      const [{ id, repairs }, ...more] = run.tasks
        .slice(1)
        .filter(({ repairs }) => repairs.length > 0);
      assert.deepEqual([repairs.map(({ cause }) => cause), more], [['conflict'], []]);
      assert.ok(repairs[0].costUSD > 0);
      assert.match(run.requestsOf(id).at(-1).prompt, /<conflict>\n.*conflicts in list\.txt/);
      assert.equal(run.onBranch('list.txt'), 'start\nline 2\nline 3');
      assert.match(run.report(), new RegExp(`## Repairs[^]*Task ${id}, conflict, cost`));
    });

    it(`lands a finding of ${reviewer}'s final review as a follow-up`, () => {
      assert.ok(run.requestsOf('1').at(-1).prompt.includes(`1.txt:1: ${FINDING.message}`));
      assert.equal(run.onBranch('1.txt'), '2\ntotal');
      assert.match(
        run.git('log', '--format=%s', run.branch),
        /^Task 1: Follow-up: The total is never shown$/m,
      );
      assert.deepEqual([run.finalReview.state, run.finalReview.rounds], ['pass', 1]);
    });

    if (drafts)
      it('runs a test on a draft, and lands after the real work', () => {
        const { prompt, results } = run.requestsOf('5').at(-1);
        assert.match(prompt, /<drafts>[^]*Task 4, "Write the greeting": greet\.js/);
        assert.match(results.at(-1), /It says hello from the plan/);
        assert.ok(seqOf('5', 'task.started') < seqOf('4', 'task.completed'));
        assert.ok(seqOf('4', 'task.merged') < seqOf('5', 'task.merged'));
        assert.equal(run.onBranch('greet.js'), "exports.greet = () => 'hello';");
        assert.match(run.report(), /Task 5 started on drafts/);
      });
  });
}
