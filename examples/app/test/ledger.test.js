import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseLedger, total } from '../src/ledger.js';

test('adds up amounts without rounding errors', () => {
  const expenses = parseLedger('date,category,amount\n2025-01-01,tea,0.10\n2025-01-02,tea,0.20\n');
  assert.equal(total(expenses), 30);
});

test('names a row that has no amount', () => {
  assert.throws(() => parseLedger('date,category,amount\n2025-01-01,tea\n'), /2025-01-01,tea/);
});
