import type { Critique } from '../../engine/plan/critique/critique-plan';
import { paragraph } from './layout';
import { styled, type Line } from './terminal';

type Verdict = Pick<Critique, 'verdict' | 'summary' | 'reasons'>;

export const verdictLines = ({ verdict, summary, reasons }: Verdict, columns: number): Line[] => [
  ...paragraph(
    [styled(verdict === 'keep' ? 'green' : 'yellow', `[${verdict}] `)],
    summary,
    columns,
  ),
  ...reasons.flatMap((reason) => paragraph(['- '], reason, columns)),
];
