import assert from 'node:assert/strict';
import { parsePlan } from '../../../../src/engine/plan/parse';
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

  it('may be only a numbered list of instructions', () => {
    assert.deepEqual(namesIn('# Map', '1. Add tiles', '   - In grey', '2. Remove pins'), [
      'Add tiles',
      'Remove pins',
    ]);
    assert.deepEqual(namesIn('# Map', '1. Tiles are grey', '2. Pins are red'), []);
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
