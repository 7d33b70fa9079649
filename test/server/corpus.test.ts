import assert from 'node:assert/strict';
import fc from 'fast-check';
import { corpusPlans, describeCorpus } from '../support/corpus';
import { uriOf, useServer } from './client';
import { TEAM } from './plans';

const isAfter = (a, b) => (a.line - b.line || a.character - b.character) > 0;

/** An editor drops a whole outline for one symbol that breaks these rules. */
function checkSymbols(symbols) {
  for (const { name, range, selectionRange, children } of symbols) {
    assert.notEqual(name.trim(), '');
    assert.ok(
      !isAfter(range.start, selectionRange.start) && !isAfter(selectionRange.end, range.end),
    );
    checkSymbols(children);
  }
}

/** Any request that throws in the server rejects here. */
async function askEverything(file, position) {
  const range = { start: { line: 0, character: 0 }, end: position };
  const context = { diagnostics: [], includeDeclaration: true };
  for (const method of [
    'hover',
    'definition',
    'references',
    'prepareRename',
    'documentLink',
    'inlayHint',
    'codeLens',
    'codeAction',
  ]) {
    await file.ask(method, { position, range, context });
  }
  for (const { textEdit } of (await file.ask('completion', { position })) ?? []) {
    const { start, end } = textEdit.range;
    assert.ok(start.line === end.line && !isAfter(start, position) && !isAfter(position, end));
  }
  checkSymbols((await file.ask('documentSymbol')) ?? []);
}

describe('the server on half-typed plans', () => {
  const server = useServer();

  it('answers every request in a form that an editor accepts', async () => {
    const typed = fc.constantFrom(...'\n :-[]{}"\'`*#,/', '\r\n', '🎉', 'Task ', '');
    const place = fc.nat(TEAM.length).map((fromEnd) => TEAM.length - fromEnd);
    await fc.assert(
      fc.asyncProperty(place, fc.nat(12), typed, async (at, cut, text) => {
        const file = await server.plan(`${TEAM.slice(0, at)}${text}|${TEAM.slice(at + cut)}`);
        await askEverything(file, file.position);
      }),
      { seed: 4, numRuns: 150 },
    );
  });
});

describeCorpus('the server on real plans', () => {
  const server = useServer();

  it('answers every request, and can rename a task', async function () {
    this.timeout(600_000);
    const refused = [];
    for (const { name, text } of corpusPlans('plans')) {
      const file = await server.client.open(uriOf(server.repo.path(name)), `|${text}`);
      const task = (await file.ask('documentSymbol'))?.findLast((symbol) =>
        symbol.name.startsWith('Task'),
      );
      const position = task?.selectionRange.end ?? file.position;
      await askEverything(file, position);
      await file.ask('rename', { position, newName: '900' }).catch(() => refused.push(name));
      await file.notify('didClose');
    }
    assert.deepEqual(refused, []);
  });
});
