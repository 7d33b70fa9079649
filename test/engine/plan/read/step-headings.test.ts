import assert from 'node:assert/strict';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { isGuessed } from '../../../../src/engine/plan/detect';
import { tickSteps } from '../../../../src/engine/plan/tick';
import { check } from '../plans';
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

  it('counts its phases and steps in the ways of other languages and authors', () => {
    for (const [first, second, ids] of [
      ['## 1단계:', '## 2단계:', '1 2'],
      ['## 第1周：', '## 第2周：', '1 2'],
      ['## 三、Phase 1：', '## 四、Phase 2：', '1 2'],
      ['## Milestones\n- **Phase 1:**', '- **Phase 2:**', '1 2'],
      ['**Phases:**\n1.', '2.', '1 2'],
      ['## Subtarefas\n1.', '2.', '1 2'],
      ['## Tahap 1:', '## Tahap 2:', '1 2'],
      ['## Phase I:', '## Phase II:', 'I II'],
      ['## Iteration B1 —', '## Iteration B2 —', 'B1 B2'],
      ['## Issue #1 —', '## Issue #2a —', '1 2a'],
      ['## Workstream A:', '## Workstream B:', 'A B'],
      ['## Day 1:', '## Day 2-3:', '1 2-3'],
      ['**Fase 1:**', '**Fase 2:**', '1 2'],
      ['Phase 0 —', '\nPhase 1 —', '0 1'],
      ['## Implementierungsschritte\n1.', '2.', '1 2'],
    ]) {
      const { tasks } = read(`${first} Tiles`, `${second} Pins`);
      assert.deepEqual(
        [tasks.map(({ id }) => id).join(' '), ...tasks.map(({ name }) => name)],
        [ids, 'Tiles', 'Pins'],
      );
    }
    assert.deepEqual(namesIn('## Fix H1 tags', '## Change S3 buckets'), []);
  });

  it('has numbered sections for tasks if they open with an instruction', () => {
    const parts = (line) => ['# Map', '## 1. Tiles', line, '## 2. Pins', line];
    assert.deepEqual(namesIn(...parts('* **Create** a layer')), ['Tiles', 'Pins']);
    assert.deepEqual(namesIn(...parts('* A layer holds them')), []);
  });

  it('is a guess if its numbered sections may be chapters or a design', () => {
    const parts = ['### 1. Tiles', 'They are square.', '### 2. Pins', 'They are red.'];
    assert.deepEqual(
      ['## Map plan', '## Approach', '## Changes'].map((title) => read(title, ...parts).isGuess),
      [true, true, false],
    );
    assert.equal(read('## Part 1: Tiles', 'Square.', '## Part 2: Pins', 'Red.').isGuess, true);
  });

  it('is a guess if a few numbered boxes are all that is read of it', () => {
    const prose = Array.from({ length: 8 }, (_, at) => `Paragraph ${at}.`);
    const numbered = ['## Next', '- [ ] 1. Tiles', '- [ ] 2. Pins'];
    assert.deepEqual(
      [read(...prose, ...numbered).isGuess, read(...numbered).isGuess],
      [true, false],
    );
  });

  it("is a guess in a folder of an agent's commands", () => {
    const plan = read('# Plan', '## Phase 1: Read', 'One.', '## Phase 2: Write', 'Two.');
    assert.deepEqual(
      ['.claude/commands/plan.md', 'docs/plan.md'].map((path) => isGuessed(plan, path)),
      [true, false],
    );
  });

  it('keeps a finished phase that was moved to the background', () => {
    const { tasks, isGuess } = read(
      ...['## Current progress', '### ✅ Phase 1: Tiles', 'Drawn.'],
      ...['## To do', '### Phase 2: Pins', 'Place them.', '### Phase 3: Routes', 'Join them.'],
    );
    assert.deepEqual([isGuess, ...tasks.map(({ done }) => done)], [false, true, false, false]);
  });

  it('takes no boxes from after its last phase', () => {
    const phases = ['## Phase 1: Tiles', ...boxes(2), '## Phase 2: Pins', ...boxes(2)];
    assert.equal(namesIn(...phases, '## Release checklist', ...boxes(3)).length, 4);
  });

  it('is finished where a heading above says so, but not where its tick is an ornament', () => {
    for (const [above, isDone] of [
      ['## Phase 1: Map ✅\n### Client', true],
      ['## ✅ Phase A: Map', true],
      ['## Phase 1: Map\n**状态:** 已完成', true],
      ['## Completed work', true],
      ['## Complete rewrite', false],
      ['## ✅ Steps', false],
    ])
      for (const word of ['Step', 'Task']) {
        const { tasks } = read(above, `#### ${word} 1: Tiles`, `#### ${word} 2: Pins`);
        assert.deepEqual(
          tasks.map(({ done }) => done),
          [isDone, isDone],
          `${above} ${word}`,
        );
      }
  });

  it('is a guess if most lines of an open step have a tick', () => {
    const steps = ['## Step 1: Tiles', '- ✅ Draw', '- ✅ Cache', '## Step 2: Pins', 'Place them.'];
    assert.equal(read(...steps).isGuess, true);
  });

  it('warns of a phase that has no tasks where the others do', () => {
    const first = ['## Phase 1: Map', '### Task 1: Tiles', '### Task 2: Pins'];
    const marksOf = (...rest) => check(lines(...first, ...rest)).marks;
    assert.deepEqual(marksOf('## Phase 2: Trips', '- Routes'), ['unread-task ## Phase 2: Trips']);
    assert.deepEqual(marksOf('## Phase 0: Set-up ✅', '## Order', '### Phase 1: First'), []);
  });

  it('reads and ticks boxes that have no bullet', () => {
    const text = lines('# Plan', '[x] - Tiles', '[ ] Pins', '[x]: https://example.com');
    const states = (each) => parsePlan(each).tasks.map(({ name, done }) => `${name} ${done}`);
    assert.deepEqual(states(text), ['Tiles true', 'Pins false']);
    assert.deepEqual(states(tickSteps(text, ['2'])), ['Tiles true', 'Pins true']);
  });

  it('runs by numbered section if each section has its own list of tasks', () => {
    const list = ['### Tasks', '1. Draw', '2. Cache'];
    assert.deepEqual(namesIn('# Map', '## 1. Tiles', ...list, '## 2. Pins', ...list), [
      'Tiles',
      'Pins',
    ]);
  });

  it('has no tasks in the steps of a review or an installation', () => {
    assert.deepEqual(namesIn('## Review', '### Step 1: Premise', '### Step 2: Scope'), []);
    assert.deepEqual(namesIn('## Installation steps', '1. Clone', '2. Build'), []);
  });

  it('guesses that a long checklist, and not a brief outline beside it, is the work', () => {
    const weeks = ['## Roadmap', '### Week 1: Tiles', 'Draw.', '### Week 2: Pins', 'Place.'];
    const { tasks, isGuess } = read('## Map', ...boxes(7), ...weeks);
    assert.deepEqual([tasks.length, isGuess], [7, true]);
  });

  it('is a guess if its tasks are of mixed kinds, or its introduction says that some are done', () => {
    const phase = (n) => [
      `## Phase ${n}: Map`,
      `### ${n}.1 Model`,
      `### ${n}.2 API`,
      `### ${n}.3 Work`,
    ];
    const steps = ['## Step 1: Tiles', 'Draw them.', '## Step 2: Pins', 'Place them.'];
    for (const [sure, ...doubt] of [
      [[...phase(1), 'Draw.', ...phase(2), 'Place.'], ...boxes(2)],
      [steps, '## Step 1: Routes', 'Join them.'],
      [['## Changes', '### 1. Tiles', 'Draw.', '### 2. Pins', 'Place.'], '### Session 3: Both'],
      [['## Tasks', ...boxes(3)], '## Future ideas', '- [ ] Routes'],
    ])
      assert.deepEqual([read(...sure).isGuess, read(...sure, ...doubt).isGuess], [false, true]);
    assert.equal(read('So far, steps 1-2 are complete.', ...steps).isGuess, true);
  });

  it('doubts headings that may only be about a phase', () => {
    assert.deepEqual(namesIn('## Phase 1 Deliverables', '## Phase 2 Considerations'), []);
    assert.equal(read('## Phase 1 budget', 'Small.', '## Phase 2 budget', 'Large.').isGuess, true);
  });

  it('has a done mark that names a version', () =>
    assert.deepEqual(
      read('## Step 1: Tiles (DONE, v0.2.1)', '## Step 2: Pins').tasks.map(({ done }) => done),
      [true, false],
    ));

  it('doubts parts, which may be chapters, and an open step that is called done', () => {
    const isDoubted = (first, second) => read(first, 'Draw them.', second, 'Place them.').isGuess;
    assert.equal(isDoubted('## Step 1: Add tiles', '## Step 2: Add pins'), false);
    assert.equal(isDoubted('## Part 1: Add tiles', '## Part 2: Add pins'), true);
    assert.equal(isDoubted('## Step 1: Add tiles', '## Step 2: Pins already done'), true);
  });

  it('reads plain lines with Chinese numerals, and no list that only verifies', () => {
    assert.deepEqual(namesIn('阶段一：Tiles', '', '阶段二：Pins'), ['Tiles', 'Pins']);
    assert.deepEqual(namesIn('## Plan de verificación', '1. Tiles', '2. Pins'), []);
  });

  it('is a guess if a table has more finished rows than it has finished steps', () => {
    const steps = [
      '## Stage 1: Tiles ✅',
      'Drawn.',
      '## Stage 2: Pins',
      'Place them.',
      '## Progress',
    ];
    const withRow = (status) => read(...steps, '| Stage 1 | Done |', `| Stage 2 | ${status} |`);
    assert.deepEqual([withRow('Open').isGuess, withRow('✅ Done').isGuess], [false, true]);
  });

  it('does not finish a step whose tick is followed by "in progress"', () =>
    assert.deepEqual(
      read('## Step 1: Tiles ✅', '## Step 2: Pins ✅ IN PROGRESS').tasks.map(({ done }) => done),
      [true, false],
    ));
});
