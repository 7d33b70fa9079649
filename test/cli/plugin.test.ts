import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../package.json';
import manifest from '../../plugin/.claude-plugin/plugin.json';
import { quoteCommand } from '../../src/engine/platform/shell';
import { describeWithAgents } from '../agents/agents';
import { offline, withHome } from '../agents/offline';
import { ask, byTurn } from '../engine/run/conversation/support';
import { CLI } from '../support/cli';
import { scratchFolder } from '../support/repo';
import { planOf, project, PUT_PLAN, task } from './support';

const ROOT = join(__dirname, '../..');
const PLAN = planOf(task(1, { sh: byTurn(ask('Left or right?'), 'echo left > 1.txt') }));

/** The command, with `planloom` on its PATH as after an install. */
function withPlanloom(...command) {
  const bin = scratchFolder('bin');
  const shim = `#!/bin/sh\nexec ${quoteCommand([process.execPath, CLI])} "$@"\n`;
  writeFileSync(join(bin, 'planloom'), shim, { mode: 0o755 });
  return ['sh', '-c', 'PATH="$0:$PATH" exec "$@"', bin, ...command];
}

async function chat(repo, flags, messages, steps, home?) {
  const options = [[`--plugin-dir=${join(ROOT, 'plugin')}`, ...flags], messages];
  const { stdout, stderr, requests } = await offline(
    {
      cwd: repo.root,
      command: withPlanloom(
        process.execPath,
        join(__dirname, 'claude-host.mjs'),
        JSON.stringify(options),
      ),
      scripts: { [messages[0]]: steps },
    },
    home,
  );
  assert.ok(stdout, stderr);
  return { ...JSON.parse(stdout), ...requests.findLast(({ script }) => script) };
}

const hashOf = async (repo) =>
  (await repo.cli('run', 'plan.md', '--dry-run', '--json')).json.proposal;

describeWithAgents('the MCP server and the plugin, in the real agents', () => {
  it("pass Claude Code's validator, and install from the package's folder", async () => {
    const script = [
      'claude plugin validate --strict "$0"',
      'claude plugin validate --strict "$0/plugin"',
      'claude plugin marketplace add "$0"',
      'claude plugin install planloom@planloom',
    ].join(' && ');
    const { code, stdout, stderr } = await offline({
      cwd: scratchFolder(),
      command: ['sh', '-c', script, ROOT],
    });
    assert.equal(code, 0, stdout + stderr);
    assert.equal(manifest.version, version);
  });

  it('let Claude Code start a run once the person approves, relay its question, and report its end', async () => {
    const repo = project(PLAN);
    const tool = (name, input = {}) => ({ tool: `mcp__plugin_planloom_planloom__${name}`, input });
    const { forms, replies, results, prompt } = await chat(
      repo,
      [],
      ['Run my plan.', 'Left.'],
      [
        { tool: 'Skill', input: { skill: 'planloom:writing-plans' } },
        tool('propose_run', { plan: 'plan.md' }),
        tool('start_run', { proposal: await hashOf(repo) }),
        tool('wait_for_run', { timeout: 200 }),
        { say: 'Task 1 has a question.' },
        tool('steer_task', { task: '1', action: 'tell', text: 'Left.' }),
        tool('wait_for_run', { timeout: 200 }),
        { say: 'The run succeeded.' },
      ],
    );
    assert.match(prompt + results[0], /# Writing implementation plans/);
    assert.equal(forms.length, 1, results.join('\n'));
    assert.match(forms[0], /^Run 1 task on the branch feature\/plan/);
    assert.match(results[3], /Left or right\?/);
    assert.match(results[5], /succeeded/);
    assert.deepEqual(replies, ['Task 1 has a question.', 'The run succeeded.']);
    assert.equal(repo.git('show', 'feature/plan:1.txt'), 'left');
  });

  it('start nothing when plan mode ends, since that can happen with no person asked', async () => {
    const hook = (matcher, ...command) => [
      { matcher, hooks: [{ type: 'command', command: quoteCommand(command) }] },
    ];
    const decision = { behavior: 'allow', updatedInput: {} };
    const allow = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } };
    const hooks = {
      PostToolUse: hook('Read', process.execPath, '-e', PUT_PLAN),
      PermissionRequest: hook('ExitPlanMode', 'echo', JSON.stringify(allow)),
    };
    const repo = project(`${PLAN}\n## Execution Mode\n\nmode: solo\n`, {
      '.claude/settings.json': JSON.stringify({ hooks }),
    });
    const steps = [{ read: repo.path('plan.md') }, { tool: 'ExitPlanMode', input: {} }];
    await withHome(async (home) => {
      const { results } = await chat(
        repo,
        ['--permission-mode=plan'],
        ['Make a plan.'],
        steps,
        home,
      );
      assert.match(results[1], /User has approved your plan/);
      // The mock does not keep a hook's context, so it is read from the session's transcript.
      const projects = join(home, '.claude', 'projects');
      const transcript = readdirSync(projects, { recursive: true }).find((name) =>
        name.endsWith('.jsonl'),
      );
      assert.match(
        readFileSync(join(projects, transcript), 'utf8'),
        /Call Planloom's propose_run tool/,
      );
    });
    assert.deepEqual((await repo.cli('runs', 'list', '--json')).json, []);
  });

  it('let Codex list and call the tools, but not approve, even with full access', async () => {
    const repo = project(PLAN);
    const call = (name, input) => ({
      tool: 'exec',
      input: { code: `text(await tools.mcp__planloom__${name}(${JSON.stringify(input)}))` },
    });
    const server = `mcp_servers.planloom={command="planloom",args=["mcp"],required=true,default_tools_approval_mode="approve"}`;
    const { requests, stderr } = await offline({
      cwd: repo.root,
      command: withPlanloom(
        'codex',
        'exec',
        '-s',
        'danger-full-access',
        '-c',
        server,
        'Run my plan.',
      ),
      scripts: {
        'Run my plan.': [
          { tool: 'exec', input: { code: 'text(ALL_TOOLS.map(({ name }) => name).join(" "))' } },
          call('propose_run', { plan: 'plan.md' }),
          call('start_run', { proposal: await hashOf(repo) }),
        ],
      },
    });
    const { results } = requests.at(-1);
    assert.equal(results[0].match(/mcp__planloom__\w+/g)?.length, 7, results[0] + stderr);
    assert.match(results[1], /feature\/plan/);
    assert.match(results[2], /"approved":false/);
    assert.deepEqual((await repo.cli('runs', 'list', '--json')).json, []);
  });
});
