import assert from 'node:assert/strict';
import { checkPlan } from '../../../src/engine/plan/check';
import { applyDraft } from '../../../src/engine/plan/drafts/apply';
import { draftsIn } from '../../../src/engine/plan/drafts/drafts';
import { code } from './infer/support';
import { contextOf, DONE, plan, task } from './plans';

const ON = 'planloom: { repair: true, verify: npm test, drafts: true';

function draftsOf(text, { texts = {}, config = `${ON} }` } = {}) {
  const context = contextOf({ config, texts });
  return draftsIn(checkPlan(text, context), context);
}

const ts = (...lines) => code('ts', ...lines);
const user = (id, needs, ...lines) =>
  task(id, `Create src/user${id[0]}.ts`, `> ${needs}`, ...lines);

/** The files that a task with these lines drafts for a task that uses it. Null if it has no draft. */
function filesFrom(lines, texts = {}) {
  const text = plan(task(1, ...lines), user('2', 1));
  const [unix, windows] = [text, text.replaceAll('\n', '\r\n')].map(
    (each) => draftsOf(each, { texts }).get('1')?.draft,
  );
  assert.deepEqual(windows, unix);
  return unix ? Object.fromEntries(applyDraft(unix, (path) => texts[path] ?? null)) : null;
}

describe('drafts', () => {
  const [A, B] = ['export const a = 1;', 'export const b = 2;'];
  const TEST = ts("it('works', () => {});");

  describe('of new files', () => {
    const both = { 'src/a.ts': `${A}\n`, 'src/b.ts': `${B}\n` };
    const two = ['Create src/a.ts', 'Create src/b.ts'];

    it('finds the file by a step, a sentence or a comment, and leaves out tests and commands', () => {
      const steps = [
        '- [ ] **Step 1: Test `src/a.ts`**',
        TEST,
        'Expected: FAIL, since `src/a.ts` is missing',
        '- [ ] **Step 2: Write b.ts**',
        ts(B),
        '- [ ] **步骤 3**\n\n创建文件 `src/a.ts`：',
        ts(A),
        code('bash', 'git add src/a.ts'),
      ];
      assert.deepEqual(filesFrom([...two, 'Test test/a.test.ts', ...steps]), both);
      assert.deepEqual(filesFrom([...two, ts('// src/b.ts', B), ts('// a.ts', A)]), {
        'src/a.ts': `// a.ts\n${A}\n`,
        'src/b.ts': `// src/b.ts\n${B}\n`,
      });
    });

    it('takes the only file that fits', () => {
      const lines = ['Create src/a.ts', 'Test test/a.test.ts', TEST, '- [ ] Implement it', ts(A)];
      assert.deepEqual(filesFrom(lines), { 'src/a.ts': `${A}\n` });
    });

    it('takes an unlisted new file beside a listed one, but no other', () => {
      const lines = (path) => ['Create src/a.ts', ts(A), ts(`// ${path}`, B)];
      assert.deepEqual(filesFrom(lines('src/b.ts')), {
        'src/a.ts': `${A}\n`,
        'src/b.ts': `// src/b.ts\n${B}\n`,
      });
      assert.equal(filesFrom(lines('elsewhere/b.ts')), null);
      assert.equal(filesFrom(lines('src/b.ts'), { 'src/b.ts': `${A}\n` }), null);
    });

    it('is not confused by brackets in strings, comments and patterns', () => {
      for (const [language, text] of [
        ['ts', 'const a = [\'(\', "{", `${f(`[`)}(`, /[)]\\(/, ...rest]; // }'],
        ['ts', 'const a = 1; // Refuses a URL (https://...).'],
        ['py', 'def f(a: tuple[int, ...]):\n    """(\n"""\n    return "["  # )'],
        ['rs', "pub fn f<'a>(a: &'a str) -> char {\n    '{'\n}"],
      ]) {
        const path = `src/a.${language}`;
        assert.deepEqual(filesFrom([`Create ${path}`, code(language, text)]), {
          [path]: `${text}\n`,
        });
      }
    });

    it('makes none from code that is not whole', () => {
      for (const [language, text] of [
        ['ts', 'export function a() {'],
        ['ts', `f(\`${'${a}'.repeat(200)}`],
        ['ts', 'export function a() { ... }'],
        ['ts', 'export class A {\n  // ... the other methods\n}'],
        ['ts', 'export function a(text: string): Plan;'],
        ['ts', 'export function a(text: string): Plan'],
        ['ts', '  a: 1,\n  b: 2,'],
        ['rs', 'pub fn a(\n    b: u8,\n) -> u8;'],
        ['rs', 'pub fn a() {\n    todo!()\n}'],
        ['py', 'def a():\n    ...'],
        ['ts', '[1/3] Reading the plan'],
        ['json', '"a": 1'],
      ]) {
        assert.equal(filesFrom([`Create src/a.${language}`, code(language, text)]), null, text);
      }
    });

    it('makes none where a file is unclear, missing, hidden or outside the repository', () => {
      for (const lines of [
        [...two, ts(A), ts(B)],
        [...two, 'In `src/a.ts`:', ts(A)],
        ['Create .claude/hook.ts', ts(A)],
        ['Create ../a.ts', ts(A)],
        ['Create src/a.ts', code('sh', 'npm install zod'), ts(A)],
        ['Create src/a.ts', '**agent:** human', ts(A)],
      ]) {
        assert.equal(filesFrom(lines), null, lines.join(' '));
      }
    });
  });

  describe('of edits', () => {
    const OLD = "import { x } from './x';\n\nexport function f() {\n  return x;\n}\n";
    const edited = (lines, old = OLD) =>
      filesFrom(['Modify src/a.ts', ...lines], { 'src/a.ts': old })?.['src/a.ts'];

    it('adds new declarations, replaces those of the same name, and imports no name twice', () => {
      const changed = 'export function f() {\n  return x + y + b;\n}';
      assert.equal(
        edited([ts("import { x, y } from './x';", B, changed, A)]),
        `import { x, y } from './x';\n\n${B}\n\n${changed}\n\n${A}\n`,
      );
      const old = "import { w, x } from './x';\n";
      assert.equal(
        edited([ts("import { x, y } from './x';")], old),
        `${old}\nimport { y } from './x';`,
      );
    });

    it('replaces quoted lines at their own indentation', () => {
      const lines = ['Find:', ts('return x;'), 'Replace it with:', ts('log();', 'return x;')];
      assert.equal(edited(lines), OLD.replace('  return', '  log();\n  return'));
    });

    it('rewrites a file only when the text says so', () => {
      assert.equal(edited(['Replace the entire file:', ts(A)]), `${A}\n`);
      assert.equal(edited(['Replace nothing, and add:', ts(A)]), `${OLD}\n${A}\n`);
    });

    it("keeps the file's line endings and byte order mark", () => {
      const asWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
      assert.equal(edited([ts(A)], asWindows(OLD)), asWindows(`${OLD}\n${A}\n`));
    });

    it('makes none from a fragment, whose place is unknown', () => {
      for (const text of ['  log();', 'log();', 'export function f() {}']) {
        assert.equal(edited(['Add this:', ts(text)]), undefined, text);
      }
      const method = ['Modify a.py', code('python', 'def g(self):', '    return 1')];
      assert.equal(filesFrom(method, { 'a.py': 'class A:\n    pass\n' }), null);
    });

    it('no longer applies once its file or its lines are gone, or ambiguous', () => {
      const edit = { path: 'a.ts', kind: 'replace', old: 'f();', text: 'g();' } as const;
      for (const text of [null, 'h();\n', 'f();\nf();\n']) {
        assert.equal(
          applyDraft([edit], () => text),
          null,
        );
      }
    });
  });

  describe('and who starts on them', () => {
    const first = task(1, 'Create src/a.ts', ts(A));
    const second = task(2, 'Create src/b.ts', '> 1', ts(B));
    const needsOf = (sections, options = {}) =>
      Object.fromEntries(
        [...draftsOf(plan(...sections), options)].flatMap(([id, { draftedNeeds }]) =>
          draftedNeeds ? [[id, draftedNeeds.toSorted()]] : [],
        ),
      );

    it('lists every drafted task above, but none whose file the task edits', () => {
      assert.deepEqual(needsOf([first, second, user('3', 2)]), { 2: ['1'], 3: ['1', '2'] });
      assert.deepEqual(needsOf([first, second, user('3', 2, 'Modify src/a.ts')])[3], ['2']);
      assert.equal(needsOf([first, second, user('3', 2, 'Modify src/b.ts')])[3], undefined);
    });

    it('reaches a draft through finished work, if tasks start early', () => {
      const sections = [first, second, user('3', 2, 'Modify src/b.ts')];
      assert.deepEqual(needsOf(sections, { config: `${ON}, startEarly: true }` })[3], ['1']);
    });

    it('never starts a task that checks, documents or releases, or that a person does', () => {
      for (const last of [
        user('2: Verify the build', 1),
        user('2: Update the README', 1),
        user('2: Bump the version', 1),
        user('2', 1, '**agent:** human'),
        task(2, 'Create notes.md', '> 1'),
        task(2, '> 1'),
      ]) {
        assert.deepEqual(needsOf([first, last]), {}, last);
      }
    });

    it('needs drafts, repair and verify, a pending need, and no sequential entry', () => {
      for (const config of [
        'planloom: { repair: true, verify: npm test }',
        `${ON}, sequential: [{ plan: plans/a.md, tasks: [1, 2] }] }`,
        `${ON} }\nconcurrency: { maxParallelSubagents: 1 }`,
      ]) {
        assert.deepEqual(needsOf([first, second], { config }), {}, config);
      }
      assert.deepEqual(needsOf([`${first}\n\n${DONE}`, second]), {});
    });
  });
});
