import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { version } from '../../../package.json';
import { assertValidEvents } from '../../support/events';
import { KEPT_RUNS, restored } from './kept-runs';
import { SCENARIOS, scenariosOf } from './scenarios';

const RELEASES = readdirSync(KEPT_RUNS);

/** `now` without the fields that `then` lacks, since a release may add fields. */
function limitedTo(then, now) {
  if (!then || !now || typeof then !== 'object' || typeof now !== 'object') return now;
  if (Array.isArray(now)) return now.map((item, at) => limitedTo(then[at], item));
  return Object.fromEntries(Object.keys(then).map((key) => [key, limitedTo(then[key], now[key])]));
}

function filesOn(git, branch) {
  const paths = git('ls-tree', '-r', '--name-only', branch).split('\n');
  return Object.fromEntries(
    paths
      .filter((path) => path !== 'plan.md' && path !== 'guardrail.config.yaml')
      .map((path) => [path, git('show', `${branch}:${path}`)]),
  );
}

describe('a run that a release stored', () => {
  it('is kept for this release', () => {
    assert.ok(RELEASES.includes(version), 'Run: node --import tsx test/engine/storage/keep-run.ts');
  });

  for (const release of RELEASES) {
    for (const name of scenariosOf(release)) {
      it(`opens whole and resumes to its end: ${release} ${name}`, async () => {
        const { finish, turns, files, branch = 'feature/plan' } = SCENARIOS[name];
        const stage = restored(release, name);
        const { shown, git } = stage;
        const show = async () => (await stage.cli(0, 'runs', 'show', '--json')).json;
        const stored = stage.log();
        const opened = await show();
        // A later release may allow more commands, but it must allow those that were offered.
        for (const [at, task] of opened.tasks.entries()) {
          task.commands = task.commands.filter((kind) => shown.tasks[at].commands?.includes(kind));
        }
        assert.deepEqual(limitedTo(shown, opened), shown);

        stage.signal('restored');
        await finish(stage);

        const { status, tasks, savedWork } = await show();
        const skipped = shown.tasks.map(({ state }) => state === 'skipped');
        assert.deepEqual(
          {
            status,
            states: tasks.map(({ state }) => state),
            turns: stage.turns(),
            files: filesOn(git, branch),
            ticks: git('show', `${branch}:plan.md`).match(/- \[.\]/g),
            merges: git('rev-list', '--merges', branch),
            checkout: git('status', '--porcelain'),
          },
          {
            status: 'succeeded',
            states: skipped.map((is) => (is ? 'skipped' : 'merged')),
            turns,
            files,
            ticks: skipped.map((is) => (is ? '- [ ]' : '- [x]')),
            merges: '',
            checkout: '',
          },
        );
        for (const { ref } of shown.savedWork) {
          assert.ok(
            savedWork.some((saved) => saved.ref === ref),
            `${ref} is still listed`,
          );
          git('rev-parse', '--verify', ref);
        }
        assert.ok(stage.log().startsWith(stored), 'The stored events are never rewritten');
        const added = stage.log().slice(stored.length).trimEnd().split('\n');
        assertValidEvents(added.map((line) => JSON.parse(line)));
      });
    }
  }
});
