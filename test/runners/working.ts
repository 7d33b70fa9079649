// What tasks can do in a container, and what they cannot. Each runner must pass all of it.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { assertExit, planOf, statesOf, task } from '../cli/support';
import { writeFiles } from '../support/repo';
import { mockFiles } from './mock-files';
import { HOLD, RUN } from './support';

const EXAMPLE = join(__dirname, '../../examples/app');
const exampleFiles = () =>
  Object.fromEntries(
    readdirSync(EXAMPLE, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((file) => [relative(EXAMPLE, file), readFileSync(file)]),
  );

export function workingTests({ host, project }) {
  it('lands the example plan, and removes its own containers and no other', async () => {
    const otherRuns = await host().startOther();
    const repo = project('', { files: exampleFiles(), planloom: { verify: 'node --test' } });
    const result = await repo.cli('run', 'plans/add-reports.md', '--yes', '--json');
    assertExit(result, 0);
    assert.deepEqual(Object.values(statesOf(result.json)), Array(6).fill('merged'));
    assert.deepEqual(await host().leftOf(repo.run()), []);
    assert.ok(await otherRuns());
  });

  it('lands a task of the real Claude Code, whose second turn goes on in the same session', async () => {
    const steps = [
      { run: 'pwd > 1.txt' },
      { say: '{"task_status": "question", "message": "Left or right?"}' },
      { run: 'echo left >> 1.txt' },
    ];
    const repo = project(planOf(task(1)), {
      files: mockFiles({ 'task 1,': steps }),
      env: { ANTHROPIC_API_KEY: 'dummy-key-for-the-mock' },
      settings: { env: ['ANTHROPIC_API_KEY'] },
      planloom: {
        agent: 'claude',
        agents: { claude: { command: ['node', 'mock/claude.js'], model: 'claude-sonnet-4-5' } },
      },
    });
    const asked = await repo.cli(...RUN);
    assertExit(asked, 1);
    assert.equal(asked.json.tasks[0].waiting?.message, 'Left or right?', asked.stdout);

    const result = await repo.cli('task', 'tell', '1', 'Left.', '--json');
    assertExit(result, 0);
    // A new session would have begun the script again, and asked again.
    assert.equal(repo.git('show', `${result.json.branch}:1.txt`), '/tmp/planloom/work\nleft');
    const replyUSD = (1000 * 3 + 200 * 15) / 1e6;
    assert.equal(result.json.costUSD.toFixed(6), (4 * replyUSD).toFixed(6));
    assert.deepEqual(await host().leftOf(repo.run()), []);
  });

  it('lets in only the named variables and included files, and writes their values nowhere', async () => {
    const [given, withheld, included] = [
      'given-4f9a1c77',
      'withheld-8b2e6d03',
      'included-5c7f0e19',
    ];
    const sh = [
      'echo "given: $GIVEN, withheld: [$WITHHELD_TOKEN], included: $(cat .env)"',
      'for file in $(cat paths); do if cat "$file"; then exit 1; fi; done',
      'test ! -e private.txt && test ! -e /var/run/secrets/kubernetes.io',
      'echo "touch $(head -n 1 paths).hooked" >> hooks/pre-commit',
      'echo "${#GIVEN}" > 1.txt',
      HOLD,
    ].join('\n');
    const repo = project(planOf(task(1, { sh })), {
      files: { '.gitignore': '.env\nprivate.txt\n', 'hooks/pre-commit': '#!/bin/sh\n' },
      env: { GIVEN: given, WITHHELD_TOKEN: withheld },
      settings: { env: ['GIVEN'] },
      planloom: { worktrees: { include: ['.env'] } },
    });
    const paths = [join(repo.home, 'notes.txt'), repo.path('private.txt')];
    writeFiles(repo.home, { 'notes.txt': withheld });
    chmodSync(repo.path('hooks/pre-commit'), 0o755);
    repo.commit({ paths: paths.join('\n'), 'private.txt': withheld, '.env': `KEY=${included}\n` });
    repo.git('config', 'core.hooksPath', 'hooks');

    const engine = repo.start(...RUN);
    await repo.logs(1, 'holding');
    const manifest = await host().manifestOf(await repo.containerOf(1));
    const processes = await repo.inside(1, 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline || true');
    assert.ok(processes.includes(given) && !processes.includes(withheld));
    assert.equal(await repo.inside(1, `grep -rl ${withheld} /tmp || true`), '');
    const records = repo.records();
    await repo.release(1);
    const result = await engine.finished;
    assertExit(result, 0);
    assert.match(repo.logOf(1), /given: \[hidden], withheld: \[], included: KEY=\[hidden]/);
    assert.equal(repo.git('show', `${result.json.branch}:1.txt`), `${given.length}`);
    const written = [manifest, records, repo.records(), result.stdout, result.stderr].join();
    for (const value of [given, withheld, included]) assert.ok(!written.includes(value), value);
    assert.ok(!existsSync(`${paths[0]}.hooked`), "The agent's hook ran on the user's machine");
  });

  it("runs setup, the agent's commits, a review and verify there, and gives a failed verify back", async () => {
    const agent = [
      'set -e; cat > /tmp/prompt',
      'test -e deps/installed',
      'if [ "$PLANLOOM_TURN" = 1 ]; then',
      '  git mv old.txt new.txt; git commit -qm "Rename it"; echo wrong > 1.txt; touch /tmp/kept',
      'else test -e /tmp/kept; echo right > 1.txt; fi',
      'printf "\\000\\377" > bytes.bin; echo true > tool.sh; chmod +x tool.sh; ln -sf new.txt link',
    ].join('\n');
    const judge = `cat > /dev/null; test "$PWD" = /tmp/planloom/work && echo '{"verdict": "pass"}'`;
    const repo = project(planOf(task(1)), {
      files: { '.gitignore': 'deps\nbuilt\n', 'old.txt': 'text\n', 'agent.sh': agent },
      planloom: {
        agent: 'mine',
        agents: { mine: { command: ['sh', 'agent.sh'] }, judge: { command: ['sh', '-c', judge] } },
        review: { agent: 'judge' },
        setup: 'mkdir -p deps && touch deps/installed',
        verify: 'test -e deps/installed && mkdir built && grep right 1.txt',
        retries: 1,
      },
    });
    const result = await repo.cli(...RUN);
    assertExit(result, 0);
    const { branch } = result.json;
    assert.equal(repo.git('show', `${branch}:1.txt`), 'right');
    assert.match(repo.git('log', '--format=%an: %s', branch), /Planloom tests: Rename it/);
    const tree = repo.git('ls-tree', '--format=%(objectmode) %(objectsize) %(path)', branch);
    for (const entry of [
      '100644 2 bytes.bin',
      '120000 7 link',
      '100644 5 new.txt',
      '100755 5 tool.sh',
    ]) {
      assert.ok(tree.includes(entry), `${entry} in\n${tree}`);
    }
    assert.doesNotMatch(tree, /old\.txt|deps/);
    assert.ok(!existsSync(repo.path('deps')));
  });

  it('gives up the containers that a halted run has kept, when it is cancelled', async () => {
    const repo = project(planOf(task(1, { sh: 'exit 1' })));
    assertExit(await repo.cli(...RUN), 1);
    await repo.inside(1, 'echo by hand > /tmp/planloom/work/1.txt');
    assertExit(await repo.cli('runs', 'cancel'), 0);
    assert.equal(repo.inWorktree(1, '1.txt'), 'by hand\n');
    assert.deepEqual(await host().leftOf(repo.run()), []);
  });

  it('halts with the cause when the image lacks the agent, and doctor says so first', async () => {
    const planloom = { agent: 'mine', agents: { mine: { command: ['absent-agent'] } } };
    const repo = project(planOf(task(1)), { planloom });
    const doctor = await repo.cli('doctor');
    assertExit(doctor, 1);
    assert.match(doctor.stdout, /has no "absent-agent"/);
    const result = await repo.cli(...RUN);
    assert.match(result.json.halt.message, /has no "absent-agent"/);
    assert.deepEqual(statesOf(result.json), { 1: 'pending' });
    assert.deepEqual(await host().leftOf(repo.run()), []);
  });
}
