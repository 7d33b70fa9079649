/**
 * Records a release's runs in test/fixtures/runs, for later releases to open.
 *
 *     node --import tsx test/engine/storage/keep-run.ts [--cli DIST/cli.js] [SCENARIO...]
 *
 * The defaults are this checkout's build, and every scenario that the release can reach.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CLI } from '../../support/cli';
import { scratchRepo, writeFiles } from '../../support/repo';
import { until } from '../../support/until';
import { statesOf } from '../../cli/support';
import { KEPT_RUNS, portable, snapshotOf, stageAt, unpack } from './kept-runs';
import { SCENARIOS, scenariosOf } from './scenarios';

async function record(program, { plan, config = {}, reach, states }) {
  // A recording holds only what is inside the repository.
  const worktrees = { root: '.claude/worktrees' };
  const planloom = { agent: 'shell', killGraceMs: 500, worktrees, ...config.planloom };
  const { root, commit } = scratchRepo({
    'plan.md': plan,
    'guardrail.config.yaml': JSON.stringify({ ...config, planloom }),
  });
  const stage = stageAt(root, program);
  let live;
  /** Starts a command, and leaves it running once a job has reached its `HOLD`. */
  const startUntilHeld = async (...args) => {
    live = stage.start(...args);
    await until('a job to be held', () => {
      assert.equal(live.child.exitCode, null, live.output.stderr);
      return stage.hasSignal('held');
    });
    return live;
  };
  let snapshot;
  try {
    await reach({ ...stage, commit, startUntilHeld });
    // A snapshot of a run that is still live is what a reboot would leave of it.
    snapshot = snapshotOf(root);
  } finally {
    live?.child.kill('SIGTERM');
    await live?.finished;
  }
  // The view comes from a copy, in which no process is alive, as in the tests.
  const copy = stageAt(unpack(snapshot), program);
  const { json } = await copy.cli(0, 'runs', 'show', '--json');
  assert.equal(Object.values(statesOf(json)).join(' '), states);
  return { shown: portable(json, copy.root), ...snapshot };
}

async function main() {
  const options = { cli: { type: 'string', default: CLI } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const program = resolve(values.cli);
  const release = execFileSync(process.execPath, [program, '--version']).toString().trim();
  const names = scenariosOf(release);
  for (const name of positionals.length > 0 ? positionals : names) {
    assert.ok(names.includes(name), `The scenarios of ${release} are: ${names.join(', ')}`);
    try {
      const kept = await record(program, SCENARIOS[name]);
      writeFiles(KEPT_RUNS, { [`${release}/${name}.json`]: `${JSON.stringify(kept, null, 1)}\n` });
      console.log(`Recorded ${release}/${name}`);
    } catch (error) {
      console.error(`Could not record ${release}/${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
}

void main();
