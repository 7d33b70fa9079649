import type { Step } from '../plan';
import type { Line } from './source';

/** `[-]` and `[~]` mark work begun or put off, which is not done. */
const STEP = /^((?:[-*+]|\d{1,9}[.)])[ \t]+\[)([ xX~-])\](?!\()/;

export function stepsIn(lines: Line[]): Step[] {
  return lines.flatMap(({ text, start }) => {
    const [, lead, mark] = STEP.exec(text) ?? [];
    if (!lead) return [];
    const box = { start: start + lead.length, end: start + lead.length + 1 };
    return { box, ticked: mark === 'x' || mark === 'X' };
  });
}
