import assert from 'node:assert/strict';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadWASM, OnigScanner, OnigString } from 'vscode-oniguruma';
import { INITIAL, parseRawGrammar, Registry } from 'vscode-textmate';
import manifest from '../../package.json';
import { TASK_WORDS } from '../../src/engine/plan/read/vocabulary';
import { MODE_SCHEMA } from '../../src/engine/plan/team/block';
import {
  canHaveCodeServer,
  codeServerCommand,
  installedVsCode,
  projectRoot,
} from '../vscode/harness/programs';

/** The editor's own Markdown grammar, which ours is injected into. */
function markdownGrammar() {
  const program = realpathSync(installedVsCode() ?? codeServerCommand().at(-1));
  const file = 'extensions/markdown-basics/syntaxes/markdown.tmLanguage.json';
  for (let folder = program; folder !== dirname(folder); folder = dirname(folder)) {
    const found = ['lib/vscode', 'resources/app', 'Resources/app']
      .map((app) => join(folder, app, file))
      .find(existsSync);
    if (found) return found;
  }
  throw new Error(`Found no Markdown grammar near ${program}`);
}

const hasEditor = installedVsCode() || canHaveCodeServer();
const suite = hasEditor ? describe : describe.skip;

suite(`the grammar${hasEditor ? '' : ' (skipped: needs VS Code or code-server)'}`, () => {
  let injected, plain;

  before(async function () {
    this.timeout(300_000);
    await loadWASM(readFileSync(require.resolve('vscode-oniguruma/release/onig.wasm')));
    const [{ scopeName, path, injectTo }] = manifest.contributes.grammars;
    const files = { [injectTo[0]]: markdownGrammar(), [scopeName]: join(projectRoot, path) };
    const load = (injections) =>
      new Registry({
        onigLib: Promise.resolve({
          createOnigScanner: (patterns) => new OnigScanner(patterns),
          createOnigString: (text) => new OnigString(text),
        }),
        loadGrammar: async (scope) =>
          files[scope] && parseRawGrammar(readFileSync(files[scope], 'utf8'), files[scope]),
        getInjections: () => injections,
      }).loadGrammar('text.html.markdown');
    [injected, plain] = [await load([scopeName]), await load([])];
  });

  function tokens(text, grammar = injected) {
    let state = INITIAL;
    return text.split('\n').flatMap((line) => {
      const result = grammar.tokenizeLine(line, state);
      state = result.ruleStack;
      return result.tokens.map(({ startIndex, endIndex, scopes }) => [
        line.slice(startIndex, endIndex),
        scopes,
      ]);
    });
  }

  /** Our tokens, as `text=kind`. */
  const coloured = (text) =>
    tokens(text)
      .flatMap(([token, scopes]) => {
        const kind = /^(?!meta)(\w+)\..*\.planloom$/.exec(scopes.at(-1))?.[1];
        return kind ? `${token}=${kind}` : [];
      })
      .join(' ');

  for (const [text, expected] of [
    ['### Task 3: Wire it', 'Task=keyword 3=constant'],
    ['## 🎉 **Task 1.2a** - Wire it', 'Task=keyword 1.2a=constant'],
    ['#### task A1：Wire it', 'task=keyword A1=constant'],
    [
      '**Files:**\n- Create: `a.ts`\n* modify: src/b.ts\n- **Test:** `c.ts`',
      'Files=keyword Create=support modify=support Test=support',
    ],
    [
      '**Files:**\n- Delete: `Makefile`\n  - Read: `a/b`',
      'Files=keyword Delete=support Read=support',
    ],
    [
      '**depends_on:** Task 1 (uses `f(2)`), Tasks 2-3\nTask 4',
      'depends_on=keyword Task=support 1=constant (uses `f(2)`)=comment Tasks=support 2=constant 3=constant',
    ],
    ['**check:** `npm test`\n\n**Check:** the page', 'check=keyword'],
    ['**lands_with:** Task 4', 'lands_with=keyword Task=support 4=constant'],
    ['**agent:** human', 'agent=keyword human=constant'],
    ['- depends_on: none', 'depends_on=keyword none=constant'],
    ['**Blocked by**: Task 2', 'Blocked by=keyword Task=support 2=constant'],
    [
      '## Execution Mode\nmode: team\nworkstreams:\n  - id: api\n    scope: [src/]\n    isolation: worktree\n    blocked_by: []',
      'mode=entity team=constant workstreams=entity id=entity scope=entity isolation=entity worktree=constant blocked_by=entity',
    ],
  ]) {
    it(`colours ${JSON.stringify(text)}`, () => assert.equal(coloured(text), expected));
  }

  it('knows every task word that the reader knows', () => {
    for (const word of TASK_WORDS)
      assert.equal(coloured(`### ${word} 1: x`), `${word}=keyword 1=constant`);
  });

  it('knows every Execution Mode key, and stops where the block does', () => {
    const { properties, definitions } = MODE_SCHEMA;
    for (const key of Object.keys({ ...properties, ...definitions.workstream.properties })) {
      assert.equal(
        coloured(`workstreams:\n  ${key}: x\n### Task 1\nid: x`),
        `workstreams=entity ${key}=entity Task=keyword 1=constant`,
      );
    }
  });

  it('keeps a task heading a heading, with its inline code', () => {
    const [, scopes] = tokens('### Task 1: Add `parse`').find(([token]) => token === 'parse');
    assert.ok(
      scopes.includes('markup.heading.markdown') &&
        scopes.includes('markup.inline.raw.string.markdown'),
    );
  });

  it('leaves ordinary Markdown, and examples in code, exactly as they were', () => {
    const text = [
      '# Task list\n\n## Tasks\n\n- Create: a new account\n- Test: it works\n- id: string\n- scope: [a]',
      '**Dependencies:** React 18\n\nThe mode: team play. Use `depends_on: x`.\n\nmode: dark',
      '```markdown\n### Task 1: Example\n**depends_on:** Task 2\n```',
      '<!--\n### Task 1: Hidden\n-->\n\n# Code\n\n    depends_on: none',
    ].join('\n\n');
    assert.deepEqual(tokens(text), tokens(text, plain));
  });
});
