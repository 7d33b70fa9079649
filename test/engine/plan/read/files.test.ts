import assert from 'node:assert/strict';
import { slice } from '../../../../src/engine/base/text';
import { parsePlan } from '../../../../src/engine/plan/parse';
import { filesIn, lines } from './reading';

describe('Files lists', () => {
  for (const [bullet, ...expected] of [
    ['Create: `a.ts`', 'create a.ts'],
    ['**Modify:** `a.ts:10-20,31` (near `b.ts`)', 'modify a.ts'],
    ['**Delete**: `a.ts#L4` — replaced by `b.ts`', 'delete a.ts'],
    ['Test: `t/a.py::test_b`', 'test t/a.py'],
    ['Test: `npm test`'],
    ['Create test: `a.test.ts`', 'create a.test.ts'],
    ['Create or modify: `a.ts`', 'write a.ts'],
    ['Create (if needed): `a.ts`', 'write a.ts'],
    ['Polish: `a.ts`', 'write a.ts'],
    ['Verify: `a.ts`, `b/`', 'read a.ts', 'read b/'],
    ['Verify and fix: `a.ts`', 'write a.ts'],
    ['Read (do not modify): `a.ts`', 'read a.ts'],
    ['Do not modify: `a.ts`', 'read a.ts'],
    ['Modify (no new exports): `a.ts`', 'modify a.ts'],
    ['Rename: `a.ts` → `b.ts`', 'write a.ts', 'write b.ts'],
    ['Rename: `a.ts -> b.ts`', 'write a.ts', 'write b.ts'],
    ['Move `a.ts` to `lib/a.ts`', 'write a.ts', 'write lib/a.ts'],
    [
      'Modify: `a.ts` (`run`), `Makefile` and its test `a.test.ts`',
      'modify a.ts',
      'modify Makefile',
      'test a.test.ts',
    ],
    ['Modify: `a.ts`, `user.name`, `/review`', 'modify a.ts'],
    ['Modify: `a.zig`, `b.zig`', 'modify a.zig', 'modify b.zig'],
    ['Modify: `a.ts` to call `b.ts`', 'modify a.ts'],
    ['Modify: src/a.ts:12, b.ts - wire it up', 'modify src/a.ts', 'modify b.ts'],
    ['Modify: [a.ts](../src/a.ts)', 'modify a.ts'],
    ['Modify: `docs/User guide.md`', 'modify docs/User guide.md'],
    ['Modify: `src\\a.ts`, `C:\\b.ts:3`', 'modify src\\a.ts', 'modify C:\\b.ts'],
    ['Create: `é/😀.ts`', 'create é/😀.ts'],
    ['Create: `src/{a,b}.ts`', 'create src/a.ts', 'create src/b.ts'],
    ['Create: `m/{01..02}.sql`', 'create m/01.sql', 'create m/02.sql'],
    ['Create: `app/(shop)/[id]/{slug}/*.tsx`', 'create app/(shop)/[id]/{slug}/*.tsx'],
    [
      'Create: `app/[...all]/{page,layout}.tsx`',
      'create app/[...all]/page.tsx',
      'create app/[...all]/layout.tsx',
    ],
    ['Create: app/(shop)/page.tsx (new)', 'create app/(shop)/page.tsx'],
    ['`a.ts` (new)', 'create a.ts'],
    ['`a.ts` (read-only)', 'read a.ts'],
    ['`a.ts` (check, then extend)', 'write a.ts'],
    ['`a.ts`: add `b.ts`', 'write a.ts'],
    ['src/a.ts: add a flag', 'write src/a.ts'],
    ['修改：`a.ts`、`b.ts`（见 `c.ts`）', 'modify a.ts', 'modify b.ts'],
    ['Note: `a.ts` is generated'],
    ['Create: `a.ts`,\n  `b.ts`', 'create a.ts', 'create b.ts'],
    ['Create:\n  - `a.ts`\n  - `b.ts`', 'create a.ts', 'create b.ts'],
    ['Modify: `a.ts`\n  - import `b.ts`', 'modify a.ts'],
  ]) {
    it(`reads ${JSON.stringify(bullet)}`, () => {
      assert.deepEqual(filesIn(`**Files:**\n- ${bullet}`), expected);
    });
  }

  for (const body of [
    '**Files:** Create `a.ts`; modify `b.ts`. **Size:** `c.ts`',
    '**Files:** `a.ts` (new) **Modify:** `b.ts`',
    '**Files to create:**\n- `a.ts`\n\n**Files to modify:**\n- `b.ts`',
    '#### Files\n\n1. Create: `a.ts`\n2. Modify: `b.ts`',
    '- Files:\n  - Create: `a.ts`\n  - Modify: `b.ts`\n- See `c.ts`',
    '**Files:**\nCreate: `a.ts`\nModify: `b.ts`\n\nThen see `c.ts`.',
    '**Files:**\n\nCreate:\n- `a.ts`\n\nModify:\n- `b.ts`\n\nRun: `c.sh`',
    '**Files:**\n\n| Action | File | Why |\n|---|---|---|\n| Create | `a.ts` | For `c.ts` |\n| Modify | `b.ts` | |',
    '**Files:**\n- Create: `a.ts`\n- Modify: `b.ts`\n\n1. Open `c.ts`',
    '**Files:**\n- Create: `a.ts`\n- Modify: `b.ts`\n- [ ] Open `c.ts`',
    '- Create: `a.ts`\n- Modify: `b.ts`\n- Update: `counter`',
  ]) {
    it(`reads the layout ${JSON.stringify(body)}`, () => {
      assert.deepEqual(filesIn(body), ['create a.ts', 'modify b.ts']);
    });
  }

  it("adds the other steps' paths to a list that stands within one step", () => {
    const steps = [
      '1. Test it',
      '   - File: `src/a.test.ts`',
      '2. Write `src/a.ts`, for `a.test.ts`',
    ];
    const body = lines(...steps, '', '**depends_on:** none (unlike `src/b.ts`)');
    assert.deepEqual(filesIn(body), ['write src/a.test.ts', 'write src/a.ts']);
    assert.deepEqual(filesIn('**File:** `src/a.ts`\n\n1. Like in `src/b.ts`'), ['write src/a.ts']);
  });

  it('tells a list that says None from one that names nothing', () => {
    const listed = (body) =>
      parsePlan(lines('## Task 1: A', body)).tasks[0].filesList !== undefined;
    assert.deepEqual(
      ['**Files:** None', '**Files:**\n- No changes', '**Files:** all that need it', 'Text.'].map(
        listed,
      ),
      [true, true, false, false],
    );
  });

  it('ranges each path without its marks or line suffix', () => {
    const text = lines(
      '## Task 1: 😀',
      '**Files:**',
      '- 😀 Modify: `a.ts:3`, **b.ts**, `{c,d}.ts`',
    );
    const spans = parsePlan(text).tasks[0].files.map(({ span }) => slice(text, span));
    assert.deepEqual(spans, ['a.ts', 'b.ts', '{c,d}.ts', '{c,d}.ts']);
  });
});
