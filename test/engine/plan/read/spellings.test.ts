import assert from 'node:assert/strict';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { FENCE, lines, readingOf, SPELLINGS } from './reading';

const PLAN = lines(
  ...[
    '# Café 😀 plan',
    '',
    '### Task 1: Créer 😀',
    '',
    '**Files:**',
    '- Create: `src/é😀.ts`, `b.ts`',
  ],
  ...[
    '- Modify: `a.ts:1-2`',
    '',
    '**depends_on:** none',
    '',
    '- [x] Step',
    `${FENCE}md`,
    `${FENCE}sh`,
    FENCE,
    FENCE,
  ],
  ...[
    '### Task 2: Use it',
    '**Files:** Read `a.ts`',
    '**Depends on:** Task 1 (😀),',
    'Task 3',
    '- [ ] Step',
  ],
  ...[
    `${FENCE}sh`,
    'ls',
    FENCE,
    '### Task 3: End',
    '## Execution Mode',
    `${FENCE}yaml`,
    'mode: solo',
    FENCE,
  ],
);

const check = (text, respell) =>
  assert.deepEqual(readingOf(parsePlan(respell(text))), readingOf(parsePlan(text)));

describe('one plan, saved or typed another way', () => {
  it('has exact ranges after accents and astral characters', () => {
    const [first, second] = readingOf(parsePlan(PLAN)).tasks;
    assert.deepEqual(
      first.files.map(({ span }) => span),
      ['6:12 src/é😀.ts', '6:26 b.ts', '7:12 a.ts'],
    );
    assert.deepEqual(
      second.annotations[0].references.map(({ idSpan }) => idSpan),
      ['18:22 1', '19:6 3'],
    );
  });

  for (const [name, respell] of Object.entries(SPELLINGS)) {
    it(`reads the same, at the same places, with ${name}`, () => check(PLAN, respell));
  }
});
