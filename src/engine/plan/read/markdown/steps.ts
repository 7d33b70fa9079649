import type { Step } from '../../plan';
import type { Line } from './lines';

/** `[-]` and `[~]` mark work begun or put off, which is not done. */
const STEP = /^((?:[-*+]|\d{1,9}[.)])[ \t]+\[)[ xX~-]\](?!\()/;

export function stepsIn(lines: Line[]): Step[] {
  const steps: Step[] = [];
  for (const { text, start } of lines) {
    const lead = STEP.exec(text)?.[1];
    if (!lead) continue;
    const box = { start: start + lead.length, end: start + lead.length + 1 };
    steps.push({ box, ticked: 'xX'.includes(text.charAt(lead.length)) });
  }
  return steps;
}
