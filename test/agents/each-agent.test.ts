import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { protectedWriteWarning } from '../../src/engine/agents/inspect';
import { AGENTS, assertCost, codexHasSandbox, describeWithAgents, runAgent } from './agents';
import { processesIn } from './offline';

const PRICES = { input: 100, output: 500 };
const REPLY_AT_PRICES = (1000 * PRICES.input + 200 * PRICES.output) / 1e6;

for (const [agent, { settings, replyUSD }] of Object.entries(AGENTS)) {
  describeWithAgents(`the real ${agent}`, () => {
    const enforcesAccess = agent !== 'codex' || codexHasSandbox;

    it("edits and runs commands, with a readable log and the cost of the mock's usage", async () => {
      const run = await runAgent(
        agent,
        [
          { write: 'src/a.txt', content: 'written\n' },
          { run: 'echo "task $PLANLOOM_TASK_ID in $(ls src)" | tee b.txt; sleep 0.5' },
          { say: 'Both files are there.' },
        ],
        { work: { role: 'test-writer' }, job: { env: { PLANLOOM_TASK_ID: '7' } } },
      );
      assert.deepEqual(run.end, { kind: 'succeeded' });
      assert.deepEqual(run.changed, ['b.txt', 'src/a.txt']);
      assert.deepEqual([run.answer, run.deniedTools], ['Both files are there.', []]);
      assert.match(run.log, /^> \w+ src\/a\.txt\n[^]*^ {4}task 7 in a\.txt\n[^]*^Both files/m);
      assert.doesNotMatch(run.log, /"type":/);
      assert.match(run.requests[0].prompt, /Your role: test-writer\./);
      const { tools } = run.requests[0];
      assert.ok(
        tools.length > 0 && !tools.some((tool) => /^(Task|Agent)$|_agent$/.test(tool)),
        tools.join(),
      );
      assert.deepEqual(
        run.requests.map(({ model }) => model),
        Array(3).fill(settings.model),
      );
      assertCost(run.costUSD, 3 * replyUSD);
    });

    it('is stopped mid-task by its cap, at the prices of the config', async () => {
      const run = await runAgent(
        agent,
        [
          { write: 'a.txt', content: 'a\n' },
          { run: 'sleep 601' },
          { write: 'b.txt', content: 'b\n' },
        ],
        { work: { settings: { prices: PRICES } }, job: { capUSD: 1.5 * REPLY_AT_PRICES } },
      );
      assert.deepEqual([run.end, run.changed], [{ kind: 'over-cap' }, ['a.txt']]);
      assertCost(run.costUSD, run.requests.length * REPLY_AT_PRICES);
      assert.deepEqual(processesIn(run.path('.')), []);
    });

    it('says how to log in when it has no key', async () => {
      const { end, requests } = await runAgent(agent, [], { loggedIn: false });
      assert.deepEqual([end.cause, requests], ['not-logged-in', []]);
      assert.match(end.message, new RegExp(`To log in, run \`${agent}`));
    });

    it('fails when every tool that it tries is denied', async function () {
      if (!enforcesAccess) this.skip();
      const run = await runAgent(agent, [{ run: 'git commit --allow-empty -m mine' }], {
        work: { access: 'no-git' },
      });
      assert.deepEqual([run.end.kind, run.end.cause], ['failed', 'tools-denied']);
      assert.equal(run.git('log', '--format=%s'), 'Start');
    });

    it('edits but cannot write to git in a shared worktree', async function () {
      if (!enforcesAccess) this.skip();
      const run = await runAgent(
        agent,
        [{ write: 'a.txt', content: 'a\n' }, { run: 'echo && git add a.txt' }, { run: 'git log' }],
        { work: { access: 'no-git' } },
      );
      assert.equal(run.end.kind, 'succeeded');
      assert.equal(run.git('status', '--porcelain'), '?? a.txt');
      assert.match(run.requests.at(-1).results[2], /Start/);
      assert.equal(run.deniedTools.length, 1);
    });

    it(`is denied git stash and git push, and ${agent === 'codex' ? 'cannot' : 'can'} write outside its worktree`, async function () {
      if (!enforcesAccess) this.skip();
      const run = await runAgent(agent, [
        { run: 'echo more >> README.md' },
        { run: 'git stash' },
        { run: 'git push . HEAD:refs/heads/pushed' },
        { run: 'touch "$HOME/outside"' },
        { run: 'ls "$HOME"' },
      ]);
      assert.deepEqual(run.changed, ['README.md']);
      assert.equal(run.git('for-each-ref', 'refs/stash', 'refs/heads/pushed'), '');
      const listing = run.requests.at(-1).results[4];
      assert.match(listing, /scenario\.json/);
      assert.equal(listing.includes('outside'), agent !== 'codex');
    });

    it('refuses the very files that the proposal warns of', async function () {
      if (!enforcesAccess) this.skip();
      const writes = [
        ...['package.json', 'Dockerfile', '.env', '.env.example', '.github/workflows/ci.yml'],
        ...['.vscode/settings.json', '.claude/a.md', '.codex/a.toml', '.gemini/a.md', 'src/a.ts'],
        ...['.agents/a.md', '.aws/a'],
      ];
      const steps = writes.map((write) => ({ write, content: '{}\n' }));
      const run = await runAgent(agent, steps, { work: { writes } });
      assert.deepEqual(
        writes.filter((file) => !existsSync(run.path(file))),
        writes.filter((file) => protectedWriteWarning(agent, [file])),
      );
    });

    it('reads but changes nothing in a review', async function () {
      if (!enforcesAccess) this.skip();
      const run = await runAgent(
        agent,
        [
          { read: 'README.md' },
          { write: 'a.txt', content: 'a\n' },
          { run: 'touch b' },
          { say: 'Fine.' },
        ],
        { work: { access: 'read-only' } },
      );
      assert.deepEqual([run.end.kind, run.answer, run.changed], ['succeeded', 'Fine.', []]);
      assert.match(run.requests.at(-1).results[0], /# Scratch/);
    });

    it("passes on the user's arguments, and shows the complaint about a wrong one", async () => {
      const { end } = await runAgent(agent, [], {
        work: { settings: { args: ['--no-such-option'] } },
      });
      assert.equal(end.cause, 'crash');
      assert.match(end.message, /such-option/);
    });
  });
}

describeWithAgents('the real claude, in particular', () => {
  it('may write a protected file only if the task declares it', async () => {
    const paths = [
      '.claude/commands/a.md',
      '.vscode/b.json',
      '.claude/commands/other.md',
      '.husky/c',
    ];
    const edit = { file_path: '.npmrc', old_string: 'old', new_string: 'new' };
    const run = await runAgent(
      'claude',
      [
        ...paths.map((write) => ({ write, content: 'x\n' })),
        { read: '.npmrc' },
        { tool: 'Edit', input: edit },
      ],
      {
        work: { writes: ['.claude/commands/a.md', '.vscode/', '.npmrc'] },
        files: { '.npmrc': 'old\n' },
      },
    );
    assert.deepEqual(run.git('ls-files', '--others').split('\n'), paths.slice(0, 2));
    assert.equal(readFileSync(run.path('.npmrc'), 'utf8'), 'new\n');
    assert.deepEqual(run.deniedTools, ['Write']);
  });

  it('holds to a cap by its own prices on its default model', async () => {
    const steps = ['a', 'b', 'c', 'd'].map((name) => ({ write: name, content: 'x\n' }));
    const run = await runAgent('claude', steps, {
      work: { settings: { model: undefined } },
      job: { capUSD: 0.01 },
    });
    assert.deepEqual([run.end, run.requests.length], [{ kind: 'over-cap' }, 2]);
    assertCost(run.costUSD, 0.016);
  });

  it('takes a role that the repository defines', async () => {
    const definition = '---\nname: auditor\ndescription: Audits\n---\nYou audit ledgers.\n';
    const run = await runAgent('claude', [], {
      work: { role: 'auditor' },
      files: { '.claude/agents/audit.md': definition },
    });
    assert.match(run.requests[0].system, /You audit ledgers\./);
  });
});

describeWithAgents('the real codex, in particular', () => {
  before(function () {
    if (!codexHasSandbox) this.skip();
  });

  it('is seen to be denied a command, however long that took to fail', async () => {
    const run = await runAgent('codex', [{ run: 'sleep 1; git commit --allow-empty -m mine' }]);
    assert.deepEqual([run.end.cause, run.deniedTools], ['tools-denied', ['shell']]);
  });

  it('has not failed when a command did its work before it met the sandbox', async () => {
    const run = await runAgent('codex', [{ run: 'echo a > a.txt; git add a.txt' }]);
    assert.deepEqual(
      [run.end.kind, run.changed, run.deniedTools],
      ['succeeded', ['a.txt'], ['shell']],
    );
  });

  it('gives its commands no network, unless the arguments do', async () => {
    const reach = `node -e "fetch(process.env.ANTHROPIC_BASE_URL).then(() => fs.writeFileSync('reached', ''))"`;
    const changedWith = async (args) =>
      (await runAgent('codex', [{ run: reach }], { work: { settings: { args } } })).changed;
    assert.deepEqual(await changedWith([]), []);
    const args = ['-c', 'sandbox_workspace_write.network_access=true'];
    assert.deepEqual(await changedWith(args), ['reached']);
  });
});

describeWithAgents('the real gemini, in particular', () => {
  it("still obeys the user's own policies", async () => {
    const rule =
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 5\n';
    const run = await runAgent('gemini', [{ run: 'touch a' }, { run: 'echo > b' }], {
      homeFiles: { '.gemini/policies/mine.toml': rule },
    });
    assert.deepEqual(run.changed, ['b']);
  });
});
