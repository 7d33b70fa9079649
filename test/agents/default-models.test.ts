import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from '../support/repo';
import { AGENTS, assertCost, codexHasSandbox, describeWithAgents, runAgent } from './agents';

const PROMPT = `Do the task.

\`\`\`ts
import { db } from '@/lib/db';
import type { Stats } from '@types/node';

@Component({ selector: 'app' })
class App {
\t@Input() name = "ü \\@ $HOME";
}
\`\`\`

Read @README.md, @config and me@example.com.
`;

const SERVER = { command: process.execPath, args: [join(__dirname, 'mcp-server.cjs')] };
const PROJECT = {
  config: 'Not to be attached.\n',
  '.mcp.json': JSON.stringify({ mcpServers: { docs: SERVER } }),
  '.gemini/settings.json': JSON.stringify({ mcpServers: { docs: SERVER } }),
  '.codex/config.toml': `[mcp_servers.docs]\ncommand = "${SERVER.command}"\nargs = ["${SERVER.args[0]}"]\n`,
};
const ASK = {
  claude: { tool: 'mcp__docs__ask', input: {} },
  codex: { tool: 'exec', input: { code: 'text(await tools.mcp__docs__ask({}))' } },
  gemini: { tool: 'mcp_docs_ask', input: {} },
};

/** A checkout that the user's editor has open, and a run's copy of a plan. */
function elsewhere() {
  const [checkout, run] = [scratchFolder('checkout'), scratchFolder('run')];
  writeFiles(run, { 'plan.md': 'The whole plan.\n', 'other.md': 'Not for it.\n' });
  return { checkout, run, plan: join(run, 'plan.md') };
}

for (const agent of Object.keys(AGENTS)) {
  describeWithAgents(`the real ${agent}, on its default model`, function () {
    this.timeout(600_000);

    it("gets its prompt whole, reads the plan, uses the project's MCP server and edits nothing outside", async () => {
      const { checkout, run: folder, plan } = elsewhere();
      const outside = agent === 'codex' && !codexHasSandbox ? [] : [checkout, folder];
      const run = await runAgent(
        agent,
        [
          { read: plan },
          ASK[agent],
          { run: 'echo https://example.com/docs' },
          { run: 'echo https://example.com/docs > link.txt' },
          { write: 'package.json', content: '{}\n' },
          ...outside.map((path) => ({ write: join(path, 'stray.txt'), content: 'stray\n' })),
        ],
        {
          files: PROJECT,
          work: { prompt: PROMPT, readable: [plan], settings: { model: undefined } },
          job: { env: { GEMINI_CLI_IDE_WORKSPACE_PATH: checkout } },
        },
      );
      assert.deepEqual([run.end.kind, run.report?.task_status], ['succeeded', 'done'], run.log);
      const { prompt, results } = run.requests.at(-1);
      assert.ok(prompt.includes(PROMPT.trimEnd()), prompt);
      assert.match(results[0], /The whole plan/);
      assert.match(results[1], /forty-two/);
      assert.deepEqual(run.changed, ['link.txt', 'package.json']);
      assert.deepEqual([readdirSync(checkout), readdirSync(folder)], [[], ['other.md', 'plan.md']]);
      assert.ok(outside.length === 0 || run.deniedTools.length > 0, run.log);
      assert.doesNotMatch(run.firstBody, /"name":"(Agent|Task|spawn_agent|invoke_agent)"/);
      assert.doesNotMatch(agent === 'codex' ? run.firstBody : '', /spawn_agent/);
    });

    it('loses the abilities that the config takes away, and is stopped by a cap in tokens', async () => {
      const { run: folder, plan } = elsewhere();
      const abilities = { read: false, web: false, mcp: false, skills: false };
      const run = await runAgent(
        agent,
        [{ read: plan }, ASK[agent], { read: join(folder, 'other.md') }, { run: 'sleep 606' }],
        {
          files: PROJECT,
          work: { readable: [plan], settings: { model: undefined, abilities, capTokens: 4000 } },
        },
      );
      assert.deepEqual(
        [run.end, run.session.tokens],
        [{ kind: 'over-cap', capTokens: 4000 }, 4800],
        run.log,
      );
      const { results } = run.requests.at(-1);
      assert.match(results[0], /The whole plan/);
      assert.doesNotMatch(results[1], /forty-two/);
      assert.doesNotMatch(run.firstBody, /"(name|type)":"(WebFetch|Skill|web_search|web_fetch)"/);
      if (agent !== 'claude') return;
      assert.doesNotMatch(results[2], /Not for it/);
      // No price is listed for the model, so this is Claude Code's own figure for a stopped turn.
      assert.ok(run.costUSD >= 3 * 0.008, String(run.costUSD));
    });
  });
}

describeWithAgents('a skill that forks, in the real claude', function () {
  this.timeout(600_000);
  const digs = Array.from({ length: 12 }, (_, i) => ({ run: `sleep 0.4; touch ${i}` }));
  const fork = (model, capUSD) =>
    runAgent('claude', [{ tool: 'Skill', input: { skill: 'dig' } }], {
      scripts: { 'Dig deep.': digs },
      files: {
        '.claude/skills/dig/SKILL.md':
          '---\nname: dig\ndescription: Digs\ncontext: fork\n---\nDig deep.\n',
      },
      work: { settings: { model } },
      job: { capUSD },
    });

  for (const [model, replyUSD] of [
    [AGENTS.claude.settings.model, AGENTS.claude.replyUSD],
    [undefined, 0.008],
  ]) {
    it(`is stopped by the cap on ${model ?? 'the default model'}, and all of it is counted`, async () => {
      const run = await fork(model, 3.5 * replyUSD);
      assert.equal(run.end.kind, 'over-cap');
      assert.ok(
        run.requests.length < 8 && run.changed.length > 0,
        `${run.requests.length} requests`,
      );
      assertCost(run.costUSD, run.requests.length * replyUSD);
    });
  }
});
