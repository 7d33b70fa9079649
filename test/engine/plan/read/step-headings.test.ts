import assert from 'node:assert/strict';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { tickSteps } from '../../../../src/engine/plan/tick';
import { FENCE, idsOf, lines } from './reading';

describe('a phase with lettered parts', () => {
  it('is one task if it opens with text of its own', () => {
    const text = lines('## Part 1: P', 'One form.', '### 1a. A', '### 1b. B', '## Part 2: C');
    assert.deepEqual(idsOf(text), ['1', '2']);
  });
});

describe('a free-form plan', () => {
  const read = (...text) => parsePlan(lines(...text));
  const namesIn = (...text) => read(...text).tasks.map(({ name }) => name);
  const boxes = (count) => Array.from({ length: count }, (_, at) => `- [ ] Item ${at}`);

  it('has a done mark with a date or a tick, but not with a condition or a share', () => {
    const marks = [
      '(done, 3 May)',
      '(Completed - Jan 2025)',
      '[done ✅]',
      '(done when green)',
      '(done 2/5)',
      '(complete: 80%)',
    ];
    const { tasks } = read(...marks.map((mark, at) => `## Step ${at + 1}: Tiles ${mark}`));
    assert.deepEqual(
      tasks.map(({ done }) => done),
      [true, true, true, false, false, false],
    );
  });

  it('runs by phase if a phase has no boxes, so that its work is not lost', () => {
    const listed = ['## Phase 1: Tiles', ...boxes(2), '## Phase 2: Pins', ...boxes(2)];
    assert.equal(namesIn(...listed, '## Phase 2: Details', 'Make them red.').length, 4);
    assert.deepEqual(namesIn(...listed, '## Phase 3: Routes', 'Draw them.'), [
      'Tiles',
      'Pins',
      'Routes',
    ]);
  });

  it('takes no boxes from outside the section that holds its phases', () => {
    const phases = ['## Work', '### Phase 1: Tiles', ...boxes(2), '### Phase 2: Pins', ...boxes(2)];
    assert.equal(namesIn(...phases, '## Checklist for each commit', ...boxes(3)).length, 4);
  });

  it('does not take the schedule of a checklist for its tasks', () => {
    const schedule = [
      '## Suggested order',
      '### Phase 1: Now',
      'Tiles.',
      '### Phase 2: Later',
      'Pins.',
    ];
    assert.equal(namesIn('## Map', ...boxes(7), ...schedule).length, 7);
    assert.deepEqual(namesIn(...schedule), ['Now', 'Later']);
  });

  it('is read by its items if they are numbered through the phases, and else by phase', () => {
    const phases = (...second) => [
      '## Phase 1: Map ✅',
      '1. Tiles',
      '2. Pins',
      '## Phase 2: Trips',
      ...second,
    ];
    assert.deepEqual(
      read(...phases('3. Routes')).tasks.map(({ name, done }) => [name, done]),
      [
        ['Tiles', true],
        ['Pins', true],
        ['Routes', false],
      ],
    );
    assert.deepEqual(namesIn(...phases('1. Routes')), ['Map', 'Trips']);
    const headed = ['## Phase 1: Map', '### 1. Tiles', '## Phase 2: Trips', '### 2. Routes'];
    assert.deepEqual(namesIn(...headed), ['Tiles', 'Routes']);
  });

  it('has a task for each part of its changes, if they name their files', () => {
    const part = (name) => [`### ${name}`, `#### [MODIFY] \`${name.toLowerCase()}.ts\``];
    const text = lines(
      '# Plan',
      '## Proposed Changes',
      ...part('Tiles'),
      ...part('Context'),
      '### Risks',
    );
    const { tasks, isGuess, isPlan } = parsePlan(tickSteps(text, ['2']));
    assert.deepEqual(
      [isPlan, isGuess, ...tasks.map(({ name, done, files }) => [name, done, files[0].path])],
      [true, false, ['Tiles', false, 'tiles.ts'], ['Context', true, 'context.ts']],
    );
    assert.deepEqual(namesIn('## Changes', '### Tiles', '### Pins'), []);
  });

  it('may number its work with a label of its own, with letters or in bold', () => {
    for (const [first, second] of [
      ['## Feature 1:', '## Feature 2:'],
      ['## Work\n### M1:', '### M2:'],
      ['## Work\n### A.', '### B.'],
      ['**Phase 1:**', '**Phase 2:**'],
    ])
      assert.deepEqual(namesIn(`${first} Tiles`, `${second} Pins`), ['Tiles', 'Pins'], first);
  });

  it('prefers its work to a schedule, a quick start and its chapters', () => {
    const work = ['## Changes', '### 1. Tiles', '### 2. Pins'];
    const phases = ['### Phase 1: Tiles', '### Phase 2: Pins'];
    for (const text of [
      [...work, '## Order', '### Phase 1: Now', '### Phase 2: Later'],
      ['## Phases', ...phases, '## Quick start', '### Step 1: Install', '### Step 2: Run'],
      ['## Part 1: Ideas', '## Part 2: Building', ...phases, '## Part 3: Hosting'],
    ])
      assert.deepEqual([namesIn(...text), read(...text).isGuess], [['Tiles', 'Pins'], false]);
  });

  it('is a guess if it may leave work out, or reports progress that no task shows', () => {
    const phases = ['## Phase 1: Tiles', 'Draw them.', '## Phase 2: Pins', 'Place them.'];
    assert.equal(read(...phases).isGuess, false);
    for (const text of [
      [...phases, '## Phase 4: Routes'],
      [...phases, '## Future', '### Phase 3: Routes'],
      [...phases, '## Server', '### Step 1: Tables', '### Step 2: Queries'],
      [...phases, '## Progress', '| Phase 1 | Done |'],
      ['**Status:** complete', ...phases],
      ['## Steps', '1. Tiles', '2. Pins', '## Next', '1. Routes'],
    ])
      assert.equal(read(...text).isGuess, true, text.join('\n'));
  });

  it('has a finished "Task 1" if it is marked and has no open box', () => {
    const { tasks } = read(
      ...[
        '## Task 1: A ✅',
        '## Task 2: B',
        '**Status:** Done',
        '## Task 3: C ✅',
        '- [ ] Test it',
      ],
      ...['## Task 4: D', '**Status:** 未完了', '## Task 5: E', '**Status:** ✅ Ready'],
    );
    assert.deepEqual(
      tasks.map(({ done }) => done),
      [true, true, false, false, false],
    );
  });

  it('keeps its steps when every fence is closed with the language "text"', () => {
    const code = [`${FENCE}sh`, 'make', `${FENCE}text`];
    assert.deepEqual(namesIn(...code, '## Step 1: Tiles', ...code, '## Step 2: Pins'), [
      'Tiles',
      'Pins',
    ]);
  });

  it('is a guess if its title says that it is done and its steps do not', () => {
    const steps = ['## Step 1: Tiles', 'Draw them.', '## Step 2: Pins', 'Place them.'];
    const titles = ['# Map plan - COMPLETE', '# ✅ Map plan', '# Map plan'];
    assert.deepEqual(
      titles.map((title) => read(title, ...steps).isGuess),
      [true, false, false],
    );
  });
});
