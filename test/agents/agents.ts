import assert from 'node:assert/strict';
import { join } from 'node:path';
import { agentWork, jobOf } from '../engine/agents/jobs';
import { gitIn, scratchFolder, scratchRepo } from '../support/repo';
import { hasNamespaces, offline } from './offline';
import { installAcpTools, installTools } from './tools';

/** On Linux, Codex builds its sandbox from namespaces. */
export const codexHasSandbox = hasNamespaces || process.platform !== 'linux';

/** A model with a listed price, and what one reply of the mock costs at that price. */
export const AGENTS = {
  claude: { settings: { model: 'claude-sonnet-4-5' }, replyUSD: (1000 * 3 + 200 * 15) / 1e6 },
  codex: {
    settings: { model: 'gpt-5', args: codexHasSandbox ? [] : ['-s', 'danger-full-access'] },
    replyUSD: (1000 * 1.25 + 200 * 10) / 1e6,
  },
  gemini: { settings: { model: 'gemini-2.5-pro' }, replyUSD: (1000 * 1.25 + 200 * 10) / 1e6 },
};

/** OpenCode gets its prices from its own settings, and gives its cost itself. */
export const ALL_AGENTS = { ...AGENTS, opencode: { replyUSD: (1000 * 2 + 200 * 10) / 1e6 } };

export const LIMITS = {
  rate: { status: 429, error: { type: 'rate_limit_error', message: 'Too many tokens per minute' } },
};

export const assertCost = (actual, expected) =>
  assert.ok(actual !== null && Math.abs(actual - expected) < 1e-9, `${actual} is not ${expected}`);

/** A suite that needs the pinned agents. The mock has them run POSIX commands. */
export function describeWithAgents(title, suite) {
  if (process.platform === 'win32') return describe.skip(`${title} (needs macOS or Linux)`, suite);
  describe(title, function () {
    before('install the agents', function () {
      this.timeout(20 * 60_000);
      installTools();
      installAcpTools();
    });
    suite.call(this);
  });
}

/** Has a real agent take the mock's `steps` in a linked worktree, as a task would. */
export async function runAgent(
  agent,
  steps,
  { work = {}, job = {}, files, scripts, untrusted, ...scenario } = {},
) {
  const repo = scratchRepo(files);
  const cwd = join(scratchFolder('worktrees'), 'task');
  repo.git('worktree', 'add', '-q', '-b', 'task', cwd);
  const settings = { ...AGENTS[agent]?.settings, ...work.settings };
  const result = await offline({
    scripts: { ...scripts, 'Do the task.': steps },
    job: jobOf(agentWork(agent, { ...work, settings }), { cwd, killGraceMs: 3000, ...job }),
    ...scenario,
    ...(untrusted && { untrusted: repo.root }),
  });
  const git = gitIn(cwd);
  const changed = git('status', '--porcelain', '-uall').split('\n').filter(Boolean);
  return {
    ...result,
    git,
    changed: changed.map((line) => line.slice(3)),
    path: (file) => join(cwd, file),
  };
}
