import { toCents } from './money.js';

/** Reads `date,category,amount` rows, under a header row. */
export function parseLedger(text) {
  const [, ...rows] = text.trim().split(/\r?\n/);
  return rows.map((row) => {
    const [date, category, amount] = row.split(',');
    const cents = toCents(amount);
    if (Number.isNaN(cents)) throw new Error(`No amount in "${row}"`);
    return { date, category, cents };
  });
}

export const total = (expenses) => expenses.reduce((sum, { cents }) => sum + cents, 0);
