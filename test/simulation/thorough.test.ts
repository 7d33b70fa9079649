import assert from 'node:assert/strict';
import { assertValidEvents, EVENT_NAMES } from '../support/events';
import { simulate } from './simulate';
import { specOf, taskOf as specTask } from './specs';

describe('simulated runs, at length', function () {
  this.timeout(600_000);

  it('write valid events, and crash after each kind of them', async () => {
    const crashedAfter = new Set();
    const firstSeedWith = new Map();
    const note = (log) => {
      assertValidEvents(log);
      log.forEach(
        ({ event }, at) => event === 'run.resumed' && crashedAfter.add(log[at - 1].event),
      );
      return log;
    };
    for (let seed = 1; seed <= 1000; seed++) {
      for (const { event } of note(await simulate(seed)))
        if (!firstSeedWith.has(event)) firstSeedWith.set(event, seed);
    }
    const taskEvents = EVENT_NAMES.filter((name) => name.startsWith('task.'));
    const kinds = [
      ...taskEvents,
      'run.started',
      'run.review_started',
      'run.reviewed',
      'run.branch_moving',
      'run.halting',
      'run.resumed',
    ];
    // Random crashes can miss a rare event, so each kind also gets a crash of its own.
    for (const crashAfter of kinds.filter((name) => firstSeedWith.has(name)))
      note(await simulate(firstSeedWith.get(crashAfter), { crashAfter }));
    assert.deepEqual(
      kinds.filter((name) => !crashedAfter.has(name)),
      [],
    );
  });

  it('cover resolutions by a person and by an agent, and merges into a moving base', async () => {
    const seen = new Set();
    for (let seed = 1; seed <= 500; seed++) {
      const log = await simulate(seed);
      const story = log
        .map(({ event, task_id = '', rejection }) => `${event}${rejection ? '!' : ''}:${task_id}`)
        .join(' ');
      const storyOf = (id) =>
        story
          .split(' ')
          .filter((step) => step.endsWith(`:${id}`) && !step.includes('budget'))
          .join(' ');
      const merging = log.filter(({ event }) => event === 'run.merging');
      for (const { id } of log[0].spec.tasks) {
        const [, by, outcome] =
          /merge_conflict:\S+ task.(accepted|told).*? task.(completed|merge_conflict!)/.exec(
            storyOf(id),
          ) ?? [];
        if (by) seen.add(`${by}, ${outcome}`);
      }
      if (new Set(merging.map(({ onto_sha }) => onto_sha)).size > 1) seen.add('the base moved');
      if (merging.at(-1)?.index_stages.length) seen.add('a conflict with the base');
    }
    assert.deepEqual([...seen].sort(), [
      'a conflict with the base',
      'accepted, completed',
      'accepted, merge_conflict!',
      'the base moved',
      'told, completed',
      'told, merge_conflict!',
    ]);
  });

  it('take 1,000 tasks through 64 slots', async () => {
    const tasks = Array.from({ length: 1000 }, (_, at) =>
      specTask(String(at), at < 100 ? [] : [String(at - 100)]),
    );
    const planloom = {
      verify: 'verify',
      verifySlots: 8,
      startEarly: true,
      keepGoing: true,
      retries: 2,
    };
    const log = await simulate(1, {}, () => specOf(tasks, 64, { planloom }), 0.01);
    const slots = log.flatMap((event) => (event.event === 'task.started' ? event.slot : []));
    assert.deepEqual([log.at(-1).event, Math.max(...slots)], ['run.merged', 63]);
  });
});
