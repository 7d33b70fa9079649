import assert from 'node:assert/strict';
import { settingsFor } from '../../../src/engine/agents/adapters/codex';
import { scratchFolder, writeFiles } from '../../support/repo';
import { agentWork } from './jobs';

describe("Codex's settings for a job", () => {
  const cwd = scratchFolder('work');
  writeFiles(cwd, { '.codex/config.toml': '[mcp_servers.docs]\ncommand = "docs"\n' });

  function withUsers(config) {
    const home = scratchFolder('codex');
    writeFiles(home, { 'config.toml': config });
    return settingsFor({ cwd, work: agentWork('codex') }, home).join('\n');
  }

  it('choose a sandbox for Windows only if the user has none', () => {
    assert.match(withUsers(''), /^windows\.sandbox=unelevated$/m);
    assert.doesNotMatch(withUsers('windows.sandbox = "elevated"'), /windows/);
  });

  it("load the project's own, unless the user has marked it untrusted", () => {
    assert.match(withUsers(''), /trust_level="trusted"[^]*"docs"=/);
    const distrust = `[projects.${JSON.stringify(cwd)}]\ntrust_level = "untrusted"`;
    assert.doesNotMatch(withUsers(distrust), /trust_level|docs/);
  });
});
