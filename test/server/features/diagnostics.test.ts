import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { URI } from 'vscode-uri';
import { SEVERITIES } from '../../../src/engine/base/diagnostic';
import { until } from '../../support/until';
import { startClient, useServer } from '../client';
import { PLAN, SAVED_AS, swap, TEAM } from '../plans';

const CYCLE = swap(PLAN, 'none', 'Task 3');

describe('diagnostics and quick fixes over the protocol', () => {
  const server = useServer();

  it('has none for a sound plan', async () => {
    for (const text of [PLAN, TEAM])
      assert.deepEqual(await (await server.plan(text)).diagnostics(), []);
  });

  it('gives a code, a range and the other end', async () => {
    const file = await server.plan(CYCLE);
    const [found, ...others] = await file.diagnostics();
    assert.deepEqual(others, []);
    assert.deepEqual([found.source, found.code, found.severity], ['planloom', 'cycle', 1]);
    assert.equal(file.textAt(found.range), 'Task 3');
    assert.deepEqual(
      found.relatedInformation.map(({ location }) => [location.uri, file.textAt(location.range)]),
      [[file.uri, 'Task 1']],
    );
  });

  it('links each code to its heading in the docs that ship with it', async () => {
    const [{ codeDescription }] = await (await server.plan(CYCLE)).diagnostics();
    const { fsPath, fragment } = URI.parse(codeDescription.href);
    const page = readFileSync(fsPath, 'utf8');
    assert.equal(fragment, 'cycle');
    for (const code of Object.keys(SEVERITIES))
      assert.match(page, new RegExp(`^#+ \`?${code}\`?$`, 'm'));

    const extension = await startClient({ initializationOptions: { extension: true } });
    try {
      const [found] = await (await extension.open('untitled:Untitled-1', CYCLE)).diagnostics();
      const line = Number(URI.parse(found.codeDescription.href).fragment.slice(1));
      assert.match(page.split('\n')[line - 1], /^#+ `?cycle`?$/);
    } finally {
      await extension.stop();
    }
  });

  const FAULTS = [
    ['plan', 'unknown-task', 'Task 22', swap(PLAN, 'Task 1, Task 2', 'Task 1, Task 22')],
    ['plan', 'cycle', 'Task 3', CYCLE],
    ['plan', 'missing-file', 'src/biling.ts', swap(PLAN, 'billing.ts:42-60', 'biling.ts')],
    ['plan', 'mode-schema', 'worktre', swap(TEAM, 'worktree', 'worktre')],
    ['plan', 'mode-schema', 'isolaton', swap(TEAM, 'isolation', 'isolaton')],
    ['plan', 'unknown-workstream', 'doc', swap(TEAM, '[docs]', '[doc]')],
    ['config', 'config-schema', '9', '# 🎉\nconcurrency:\n  maxParallelSubagents: 9\n'],
    ['config', 'config-ignored-key', 'concurency', 'concurency:\n  maxParallelSubagents: 2\n'],
  ];
  for (const [kind, code, token, text] of FAULTS) {
    for (const [form, save] of Object.entries(SAVED_AS)) {
      it(`marks ${token} as ${code}, and its fix clears it (${form})`, async () => {
        const file = await server[kind](save(text));
        const found = await file.diagnostics();
        assert.deepEqual(
          found.map((each) => [each.code, file.textAt(each.range)]),
          [[code, token]],
        );
        const [fix] = await file.ask('codeAction', {
          range: found[0].range,
          context: { diagnostics: found },
        });
        assert.deepEqual([fix.kind, fix.diagnostics[0].code], ['quickfix', code]);
        await file.edit(fix.edit.changes[file.uri]);
        assert.deepEqual(await file.diagnostics(), []);
      });
    }
  }

  it('offers our extension a preview of inferred dependencies first, and other editors the edit', async () => {
    const text = ['a', 'b']
      .map((name, n) => `### Task ${n}: Add ${name}\n**Files:** ${name}.ts\n`)
      .join('');
    const actionsOf = async (client) => {
      const file = await client.open('untitled:Sequential', text);
      const [{ range }] = await file.diagnostics();
      const actions = await file.ask('codeAction', { range, context: { diagnostics: [] } });
      return actions.map(({ title, command }) => [title, command?.command, command?.arguments]);
    };
    const edit = ['Add inferred depends_on', undefined, undefined];
    assert.deepEqual(await actionsOf(server.client), [edit]);
    const extension = await startClient({ initializationOptions: { extension: true } });
    try {
      assert.deepEqual(await actionsOf(extension), [
        ['Preview inferred depends_on', 'planloom.annotatePlan', ['untitled:Sequential']],
        edit,
      ]);
    } finally {
      await extension.stop();
    }
  });

  it('offers no fix away from a fault, or when another kind of action is asked for', async () => {
    const file = await server.plan(CYCLE);
    const [{ range }] = await file.diagnostics();
    const top = { start: file.position, end: file.position };
    assert.deepEqual(
      await file.ask('codeAction', { range: top, context: { diagnostics: [] } }),
      [],
    );
    assert.deepEqual(
      await file.ask('codeAction', { range, context: { diagnostics: [], only: ['source'] } }),
      [],
    );
  });

  it('refuses an alias bomb, in a config and in a plan', async () => {
    const level = (n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]\n`;
    const bomb = Array.from({ length: 15 }, (_, n) => level(n)).join('');
    const files = [
      await server.config(`|${bomb}`),
      await server.plan(swap(TEAM, 'mode: team\n', `mode: team\n|${bomb}`)),
    ];
    for (const file of files) {
      const [found] = await file.diagnostics();
      assert.match(found.message, /aliases here expand to too much data/);
      assert.equal(file.textAt(found.range), '*a0');
      assert.ok((await file.ask('completion')).length > 0);
    }
  });

  it('sends a thousand at most, errors first', async () => {
    const absent = Array.from({ length: 1100 }, (_, n) => `- Modify: \`gone/${n}.ts\`\n`).join('');
    const file = await server.plan(
      `### Task 1: Work\n**Files:**\n${absent}\n**depends_on:** Task 2\n`,
    );
    const found = await file.diagnostics();
    assert.deepEqual([found.length, found[0].code], [1000, 'unknown-task']);
  });

  it('clears them when the file is closed', async () => {
    const file = await server.plan(CYCLE);
    await file.diagnostics();
    await file.notify('didClose');
    await until('no diagnostics', () => file.published().diagnostics.length === 0);
  });

  it('gives an ordinary README nothing at all', async () => {
    const file = await server.plan(
      '# Tool\n\n## Tasks\n\n- Modify: `README.md`\n\n**Depends on:** |\n',
    );
    assert.deepEqual(await file.diagnostics(), []);
    const params = {
      range: { start: { line: 0, character: 0 }, end: file.position },
      context: { diagnostics: [], includeDeclaration: true },
      newName: 'x',
    };
    const methods =
      'completion hover definition references prepareRename rename documentSymbol documentLink inlayHint codeLens codeAction';
    for (const method of methods.split(' '))
      assert.equal(await file.ask(method, params), null, method);
  });
});
