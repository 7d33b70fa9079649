import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { KNOWN } from '../../../src/engine/agents/adapters/known';
import {
  defaultAgent,
  inspectAgent,
  isAgentName,
  mustReport,
  protectedWriteWarning,
} from '../../../src/engine/agents/inspect';
import { BUILT_IN_AGENT_NAMES, defaultConfig } from '../../../src/engine/plan/config/parse-config';
import { scratchFolder, writeFiles } from '../../support/repo';

function configWith(planloom = {}) {
  const config = defaultConfig();
  return { ...config, planloom: { ...config.planloom, ...planloom } };
}

const inspect = (name, settings = {}, checkout = undefined) =>
  inspectAgent(name, configWith({ agents: { [name]: settings } }), checkout);

describe('inspecting an agent', () => {
  const realEnv = process.env;
  beforeEach(() => void (process.env = { PATH: scratchFolder('bin') }));
  afterEach(() => void (process.env = realEnv));

  function install(name) {
    const file = process.platform === 'win32' ? `${name}.cmd` : name;
    writeFiles(process.env.PATH, { [file]: '' });
    chmodSync(join(process.env.PATH, file), 0o755);
  }

  it('defaults to the named agent, else the first that is installed, and never to shell', () => {
    install('sh');
    assert.equal(defaultAgent(configWith()), undefined);
    install('gemini');
    install('codex');
    assert.equal(defaultAgent(configWith()), 'codex');
    assert.equal(defaultAgent(configWith({ agent: 'claude' })), 'claude');
  });

  it('knows ACP agents by name, and leaves a plain command of the same name as it is', async () => {
    install('goose');
    assert.equal(defaultAgent(configWith()), undefined);
    assert.equal((await inspect('goose')).problem, null);
    install('cursor-agent');
    assert.equal(defaultAgent(configWith()), 'cursor');
    assert.match((await inspect('cursor')).capCaveat, /only the timeout holds/);
    assert.match((await inspect('cursor')).permissions, /cannot promise any restriction/);
    const reports = (name, settings) =>
      mustReport(name, configWith({ agents: { [name]: settings } }));
    assert.deepEqual(
      [
        reports('opencode', {}),
        reports('opencode', { command: ['opencode', 'run'] }),
        reports('mine', { command: ['mine'], protocol: 'acp' }),
        reports('claude', { command: ['./claude'] }),
        reports('shell', {}),
      ],
      [true, false, true, true, false],
    );
  });

  it('lists what an agent will lack, and what cannot be taken from it', async () => {
    const said = async (name, abilities) => (await inspect(name, { abilities })).permissions;
    assert.doesNotMatch(await said('claude'), /lack/);
    assert.match(await said('claude', { web: false, mcp: false }), /lack web pages and your MCP/);
    assert.match(await said('codex'), /It will lack the network in its commands\./);
    assert.doesNotMatch(await said('codex', { network: true }), /lack/);
    assert.match(await said('codex', { read: false }), /cannot take reading outside its worktree/);
  });

  it('knows the same agents as the config', () => {
    assert.deepEqual([...KNOWN.keys(), 'shell'].sort(), BUILT_IN_AGENT_NAMES.toSorted());
  });

  it('tells an agent from a role', () => {
    const config = configWith({ agents: { mine: { command: ['x'] } } });
    const names = ['claude', 'shell', 'mine', 'general-purpose', 'constructor'];
    assert.deepEqual(
      names.filter((name) => isAgentName(name, config)),
      names.slice(0, 3),
    );
  });

  it('says how to get one that is missing', async () => {
    assert.match((await inspect('codex')).problem, /npm install -g @openai\/codex/);
    assert.match((await inspect('cluade')).problem, /no agent "cluade". Choose from claude, /);
    install('codex');
    assert.equal((await inspect('codex')).problem, null);
  });

  it('looks for a relative command in the checkout', async () => {
    install('agent');
    const settings = { command: ['./agent'] };
    assert.equal((await inspect('mine', settings, process.env.PATH)).problem, null);
    assert.match((await inspect('mine', settings, scratchFolder())).problem, /"\.\/agent"/);
  });

  it('names the keys that it would bill, and never their values', async () => {
    Object.assign(process.env, { ANTHROPIC_API_KEY: 'dummy-value', GEMINI_API_KEY: '' });
    const claude = await inspect('claude');
    assert.deepEqual(claude.billedKeys, ['ANTHROPIC_API_KEY']);
    assert.doesNotMatch(JSON.stringify(claude), /dummy-value/);
    assert.deepEqual((await inspect('gemini')).billedKeys, []);
  });

  for (const [name, listed] of Object.entries({
    claude: 'claude-sonnet-4-5',
    codex: 'gpt-5',
    gemini: 'gemini-2.5-pro',
  })) {
    it(`says how a dollar cap prices an unknown model of ${name}`, async () => {
      const caveat = async (settings) => (await inspect(name, settings)).capCaveat;
      const model = 'unlisted-model-1';
      assert.match(
        await caveat({ model }),
        /prices it as (claude|o1|gemini)\S+, its vendor's most/,
      );
      assert.match(await caveat({}), name === 'claude' ? /by its own prices/ : /prices it as/);
      for (const priced of [{ model: listed }, { model, prices: { input: 1, output: 1 } }]) {
        const { capCaveat, suggestedCapTokens } = await inspect(name, priced);
        assert.match(
          capCaveat ?? '',
          name === 'gemini' ? /^It does not report the small calls/ : /^$/,
        );
        assert.equal(suggestedCapTokens, null);
      }
      assert.equal((await inspect(name, { model })).suggestedCapTokens, 5_000_000);
      assert.match(await caveat({ model, capTokens: 20_000 }), /stopped after 20,000 tokens/);
    });
  }

  it('warns of the declared writes that an agent will refuse', () => {
    const writes = [
      'src/a.ts',
      '.claude/commands/a.md',
      'package.json',
      '.agents/a',
      '.env.example',
    ];
    assert.equal(protectedWriteWarning('claude', writes), null);
    assert.match(protectedWriteWarning('claude', ['.git/hooks/a']), /edit \.git\/hooks\/a with/);
    assert.match(protectedWriteWarning('codex', writes), /edit \.agents\/a with/);
    assert.equal(protectedWriteWarning('gemini', writes), null);
    assert.match(protectedWriteWarning('gemini', ['.env']), /edit \.env with/);
    assert.equal(protectedWriteWarning('shell', writes), null);
  });
});
