import type { Critique } from '../../engine/plan/critique/critique';
import { styled, type Line } from './terminal';

type Verdict = Pick<Critique, 'verdict' | 'summary' | 'reasons'>;

export const verdictLines = ({ verdict, summary, reasons }: Verdict): Line[] => [
  [styled(verdict === 'keep' ? 'green' : 'yellow', verdict), `: ${summary}`],
  ...reasons.map((reason) => `- ${reason}`),
];
