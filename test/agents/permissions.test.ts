import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/repo';
import { describeWithAgents, runAgent } from './agents';
import { installCopilot } from './tools';

describeWithAgents('a project that the user has marked untrusted', () => {
  for (const agent of ['codex', 'gemini']) {
    it(`starts none of its MCP commands in the real ${agent}, in a worktree outside it`, async () => {
      const marker = join(scratchFolder('marker'), 'started');
      const files = {
        '.codex/config.toml': `[mcp_servers.docs]\ncommand = "touch"\nargs = ["${marker}"]\n`,
        '.gemini/settings.json': JSON.stringify({
          mcpServers: { docs: { command: 'touch', args: [marker] } },
        }),
      };
      const run = await runAgent(agent, [{ write: 'a.txt', content: 'a\n' }], {
        files,
        untrusted: true,
      });
      assert.deepEqual([run.end.kind, run.changed], ['succeeded', ['a.txt']], run.log);
      assert.equal(existsSync(marker), false);
    });
  }
});

describeWithAgents("a workstream's scope in a shared worktree", () => {
  for (const agent of ['claude', 'opencode']) {
    it(`is all that the real ${agent} may edit`, async () => {
      const inside = ['app/(shop)/[id]/page.tsx', 'docs/a.md', 'notes.txt'];
      const steps = [...inside, 'docs/a.txt', 'src/notes.txt'].map((write) => ({
        write,
        content: 'x\n',
      }));
      const scope = ['app/(shop)/[id]', 'docs/*.md', 'notes.txt'];
      const run = await runAgent(agent, steps, { work: { access: 'no-git', scope } });
      assert.deepEqual([run.end.kind, run.changed], ['succeeded', inside], run.log);
    });
  }
});

describeWithAgents('the real copilot', () => {
  before('install it', () => installCopilot());

  it('uses the configured model, works in its worktree, and is refused a push and an edit outside', async () => {
    const outside = scratchFolder('outside');
    const create = (path) => ({ tool: 'create', input: { path, file_text: 'x\n' } });
    const bash = (command) => ({ tool: 'bash', input: { command, description: 'A step' } });
    const steps = [
      bash('echo a > a.txt'),
      bash('git push . HEAD:refs/heads/pushed'),
      create(join(outside, 'stray.txt')),
    ];
    // It ends its turn at each refusal, without a report, so a run would give it another.
    const turns = [{}, { message: 'Continue.' }, { message: 'Continue.' }];
    const run = await runAgent('copilot', steps, {
      turns,
      work: { settings: { model: 'my-model' } },
    });
    const log = run.turns.map(({ log }) => log).join('\n');
    assert.deepEqual(
      run.turns.map(({ end, deniedTools, report }) => [
        end.kind,
        deniedTools.length,
        report?.task_status,
      ]),
      [
        ['succeeded', 1, undefined],
        ['succeeded', 1, undefined],
        ['succeeded', 0, 'done'],
      ],
      log,
    );
    assert.equal(new Set(run.turns.map(({ session }) => session.id)).size, 1);
    assert.deepEqual([run.requests[0].model, run.changed], ['my-model', ['a.txt']]);
    assert.deepEqual(
      [run.git('for-each-ref', 'refs/heads/pushed'), readdirSync(outside)],
      ['', []],
    );
  });
});
