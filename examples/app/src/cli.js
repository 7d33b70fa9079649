import { readFileSync } from 'node:fs';
import { parseLedger, total } from './ledger.js';
import { formatCents } from './money.js';

const expenses = parseLedger(readFileSync(process.argv[2], 'utf8'));
console.log(`Total ${formatCents(total(expenses))}`);
