import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { assertValidEvents, EVENT_NAMES } from '../support/events';
import { scratchFolder } from '../support/repo';
import { simulate } from './simulate';

const SEEDS = 10_000;
const ONE_SEED = process.env.PLANLOOM_SEED;

/** A file of `run/core`, a piece of its source, what replaces that, and the rule that must break. */
const FAULTS = [
  [
    'agenda.ts',
    'landed = hasLanded(task)',
    "landed = hasLanded(task) || task.status === 'running'",
    /before its needs/,
  ],
  [
    'decide.ts',
    'concurrency - working.size',
    'concurrency + 1 - working.size',
    /more agents than slots/,
  ],
  ['decide.ts', 'if (working.has(reserved.task.id)) return null;', '', /never ends/],
  [
    'decide.ts',
    'if (!isBusy(activity)) return { kind',
    'if (true) return { kind',
    /outlives its run/,
  ],
  ['decide.ts', 'if (!keepGoing) return', 'return', /keepGoing halts/],
  ['budget.ts', ' - state.reservedUSD)', ')', /exceed the budget/],
  ['fold-task.ts', '(actualUSD ?? reserved)', '(actualUSD ?? 0)', /exceed the budget/],
  ['fold.ts', 'state.moving = event;', '', /lands twice/],
  [
    'resume.ts',
    "fate?.kind === 'unstarted'",
    "fate && fate.kind !== 'interrupted'",
    /runs again|shared|cost/,
  ],
  ['resume.ts', 'unconfirmed.push(task_id)', "reset('asked')", /unanswered/],
] as const;

/** The simulator, bundled with one fault planted in the engine's source. */
async function simulatorWith(file, sound, faulty) {
  const outfile = join(scratchFolder(), 'simulate.cjs');
  const plant = ({ path }) => {
    if (basename(path) !== file) return;
    const source = readFileSync(path, 'utf8');
    assert.ok(source.includes(sound), `${file} no longer holds: ${sound}`);
    return { contents: source.replace(sound, faulty), loader: 'ts' };
  };
  await build({
    entryPoints: [join(__dirname, 'simulate.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    plugins: [{ name: 'plant', setup: ({ onLoad }) => onLoad({ filter: /run.core./ }, plant) }],
  });
  return createRequire(__filename)(outfile).simulate;
}

describe('simulated runs', function () {
  this.timeout(600_000);

  it(`keep every rule, and end, over ${SEEDS} seeds`, () => {
    if (ONE_SEED) return void simulate(Number(ONE_SEED));
    for (let seed = 1; seed <= SEEDS; seed++) simulate(seed);
  });

  it('write valid events, and crash after each kind of them', () => {
    const crashedAfter = new Set();
    for (let seed = 1; seed <= 1000; seed++) {
      const log = simulate(seed);
      assertValidEvents(log);
      log.forEach(
        ({ event }, at) => event === 'run.resumed' && crashedAfter.add(log[at - 1].event),
      );
    }
    const taskEvents = EVENT_NAMES.filter((name) => name.startsWith('task.'));
    const kinds = [...taskEvents, 'run.started', 'run.branch_moving', 'run.halting', 'run.resumed'];
    assert.deepEqual(
      kinds.filter((name) => !crashedAfter.has(name)),
      [],
    );
  });

  for (const [file, sound, faulty, rule] of FAULTS) {
    it(`catch a fault planted in ${file}, at "${sound}", and name the seed`, async () => {
      const simulateFaulty = await simulatorWith(file, sound, faulty);
      const all = () => Array.from({ length: SEEDS }, (_, at) => simulateFaulty(at + 1).length);
      assert.throws(all, ({ message }) => {
        assert.match(message, /^Seed \d+: /);
        assert.match(message.split('\n')[0], rule);
        return true;
      });
    });
  }
});
