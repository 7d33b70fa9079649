import fc from 'fast-check';
import { arbitraryPlan } from './arbitrary-plan';

// prettier-ignore
export const PIECES = [
  '\n', '\n', '\n\n', '\r\n', '\r', ' ', '    ', '\t', '\uFEFF', '\u00a0', '😀', '\ud83d', 'é', 'İ', '\0',
  '\n## Task 1: A', '\n## Task 2', '\n### Task 2.1 — B', '\n# ', '\n## Phase 1', '\n## Execution Mode\n', '\n---',
  '\n**Task 4: C**', '\n- **Task 5:** D', '\n# Errata', '\n#### Dependencies',
  '\n- [ ] T001 ', '\n  - [x] T002 [P] ', '\n- [x] 1. ', '\n  - [ ]* 1.1 ', '\n- [ ] Task 3', '\n- ', '\n> ',
  '\n**Files:**', '\n- Create: ', '\n**depends_on:** ', '\nDepends on: ', 'depends on T001', 'mode: team', '\n| ',
  '\n| **Depends on** | Task 1 |',
  '\n```', '\n```sh', '\n````', '\n~~~', '\n<!--', '-->', '"waves": [{"tasks": ["1"]}]', 'all previous',
  '`', '`a/b.ts`', 'c.ts', '{', '}', '{a,b}', '..', '(', ')', '[', ']', '**', ',', ':', '-', '→', '\\',
  'Task 1', '2', 'none',
];

const piece = fc.oneof(
  { weight: 9, arbitrary: fc.constantFrom(...PIECES) },
  fc.string({ unit: 'binary', maxLength: 4 }),
);

/** Scraps of plans in any order. */
export const arbitraryText = fc
  .array(piece, { maxLength: 60, size: 'max' })
  .map((pieces) => pieces.join(''));

/** A plan with a few scraps typed over it, anywhere. */
export const damagedPlan = fc
  .tuple(
    arbitraryPlan,
    fc.array(fc.tuple(fc.noBias(fc.nat(9999)), fc.nat(6), piece), { minLength: 1, maxLength: 3 }),
  )
  .map(([plan, slips]) =>
    slips.reduce((text, [place, cut, typed]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + typed + text.slice(at + cut);
    }, plan),
  );
