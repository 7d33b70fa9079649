import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { collectGarbage } from '../../../src/engine/run/operations/gc';
import { propose } from '../../../src/engine/run/operations/propose';
import { proposeResume, resumeRun } from '../../../src/engine/run/operations/resume';
import { startRun } from '../../../src/engine/run/operations/start';
import { readLog } from '../../../src/engine/run/storage/log';
import { findRun } from '../../../src/engine/run/storage/runs';
import { assertValidEvents } from '../../support/events';
import { scratchFolder, scratchRepo } from '../../support/repo';
import { until } from '../../support/until';

export { planOf, statesOf, task } from '../../cli/support';

/** YAML is a superset of JSON. */
export const configOf = ({ planloom = {}, ...rest } = {}) =>
  JSON.stringify({ ...rest, planloom: { agent: 'shell', killGraceMs: 500, ...planloom } });

/** Shell that waits until a task has landed. */
export const afterLanding = (id) =>
  `until grep -qs '"task.merged","task_id":"${id}"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;

/** Shell that waits until the test, or another task, gives this signal. */
export const awaitSignal = (name) => `until [ -e "$SIGNALS/${name}" ]; do sleep 0.05; done`;
export const giveSignal = (name) => `touch "$SIGNALS/${name}"`;

/** The run at its end. Every test of the engine also holds its log against the schema. */
async function validated({ finished }) {
  const view = await finished;
  assertValidEvents(eventsOf(view));
  return view;
}

/** A repository with `plan.md`, and the engine run on it in this process. */
export function engineProject(plan, { config = {}, files = {}, root = undefined } = {}) {
  const repo = scratchRepo(
    { 'plan.md': plan, 'guardrail.config.yaml': configOf(config), ...files },
    root,
  );
  const signals = scratchFolder('signals');
  // Agents inherit the engine's environment.
  Object.assign(process.env, { SIGNALS: signals, STATE: repo.path('.claude', 'run-state') });
  const start = async (overrides = {}) => startRun(await propose(repo.path('plan.md'), overrides));
  const startResume = async (choices = {}) => resumeRun(await proposeResume(repo.root), choices);
  return {
    ...repo,
    signals,
    start,
    startResume,
    run: async (overrides = {}) => validated(await start(overrides)),
    resume: async (choices = {}) => validated(await startResume(choices)),
    /** Cleans up the latest run, as `runs gc RUN` does. */
    discard: async () => collectGarbage(repo.root, { run: (await findRun(repo.root)).state.run }),
    signal: (name) => writeFileSync(join(signals, name), ''),
    signalled: (name) => until(name, () => existsSync(join(signals, name))),
    configure: (next) => repo.write({ 'guardrail.config.yaml': configOf(next) }),
    show: (path, revision = 'feature/plan') => repo.git('show', `${revision}:${path}`),
    filesOn: (revision = 'feature/plan') =>
      repo.git('ls-tree', '-rz', '--name-only', revision).split('\0').filter(Boolean),
    /** Without the commit that ticks the plan. */
    subjects: (revision = 'feature/plan') =>
      repo
        .git('log', '--reverse', '--format=%s', `main..${revision}`)
        .split('\n')
        .filter((subject) => subject && !subject.startsWith('Tick ')),
  };
}

export const eventsOf = (view, name = undefined) =>
  readLog(join(view.folder, 'events.ndjson')).filter(({ event }) => !name || event === name);

export const taskOf = (view, id) => view.tasks.find((task) => task.id === String(id));

export function assertSucceeded(view) {
  const errors = view.tasks.flatMap(({ id, error }) => (error ? `${id}: ${error}` : []));
  assert.equal(view.status, 'succeeded', [view.halt?.message, ...errors].join('\n'));
}
