import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { settingsFor } from '../../../src/engine/agents/adapters/codex';
import { scratchFolder, scratchRepo, writeFiles } from '../../support/repo';
import { agentWork } from './jobs';

describe("Codex's settings for a job", () => {
  const cwd = scratchFolder('work');
  writeFiles(cwd, { '.codex/config.toml': '[mcp_servers.docs]\ncommand = "docs"\n' });

  function withUsers(config, folder = cwd) {
    const home = scratchFolder('codex');
    writeFiles(home, { 'config.toml': config });
    return settingsFor({ cwd: folder, work: agentWork('codex') }, home).join('\n');
  }

  it('choose a sandbox for Windows only if the user has none', () => {
    assert.match(withUsers(''), /^windows\.sandbox=unelevated$/m);
    assert.doesNotMatch(withUsers('windows.sandbox = "elevated"'), /windows/);
  });

  it("load the project's own, unless the user has marked it untrusted", () => {
    assert.match(withUsers(''), /trust_level="trusted"[^]*"docs"=/);
    const distrust = `[projects.${JSON.stringify(cwd)}]\ntrust_level = "untrusted"`;
    assert.doesNotMatch(withUsers(distrust), /"trusted"|docs/);
  });

  it('apply a mark on the checkout to a worktree outside it', () => {
    const repo = scratchRepo({
      'app/.codex/config.toml': '[mcp_servers.docs]\ncommand = "docs"\n',
    });
    const [worktree, link] = [scratchFolder('elsewhere'), join(scratchFolder('links'), 'repo')];
    repo.git('worktree', 'add', '-q', worktree);
    symlinkSync(repo.root, link, 'junction');
    const marking = (folder) =>
      withUsers(
        `[projects.${JSON.stringify(folder)}]\ntrust_level = "untrusted"`,
        join(worktree, 'app'),
      );
    for (const folder of [repo.root, repo.path('app'), link]) {
      assert.match(marking(folder), /trust_level="untrusted"/, folder);
      assert.doesNotMatch(marking(folder), /docs/, folder);
    }
    assert.match(marking(`${repo.root}-other`), /trust_level="trusted"/);
  });
});
