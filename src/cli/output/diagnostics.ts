import {
  describeProblem,
  positionsIn,
  type Diagnostic,
  type Problem,
  type Severity,
} from '../../engine/api/basics';
import type { Critique } from '../../engine/api/plans';
import { paragraph, printable, shortPath, styled, type Line, type Style } from './terminal';

const SEVERITY_STYLES: Record<Severity, Style> = {
  error: 'red',
  warning: 'yellow',
  information: 'cyan',
};

/**
 * Plans can have very long lines, so an excerpt shows only this many characters before and after
 * the start of a span.
 */
const EXCERPT = { before: 60, after: 100 };

export function diagnosticLines(file: string, text: string, diagnostics: Diagnostic[]): Line[] {
  const positionOf = positionsIn(text);
  const placeOf = (offset: number) => {
    const { line, column } = positionOf(offset);
    return `${file}:${line}:${column}`;
  };
  return diagnostics.flatMap(({ code, severity, span, message, related }): Line[] => {
    const style = SEVERITY_STYLES[severity];
    const { line, column } = positionOf(span.start);
    const cut = column - 1 > EXCERPT.before;
    const before = text.slice(span.start - Math.min(column - 1, EXCERPT.before), span.start);
    const [rest = ''] = text.slice(span.start, span.start + EXCERPT.after).split(/[\r\n]/, 1);
    const lead = printable(`${cut ? '…' : ''}${before}`);
    const marks = '^'.repeat(printable(rest.slice(0, span.end - span.start)).length || 1);
    const gutter = `  ${line} | `;
    return [
      [
        `${placeOf(span.start)}: `,
        styled(style, severity),
        `: ${message} `,
        styled('dim', `[${code}]`),
      ],
      [styled('dim', gutter), lead, rest],
      [
        styled('dim', '| '.padStart(gutter.length)),
        lead.replace(/[^\t]/g, ' '),
        styled(style, marks),
      ],
      ...related.map((other) => [
        styled('dim', `  ${placeOf(other.span.start)}: ${other.message}`),
      ]),
      '',
    ];
  });
}

export function problemLine({ message, code, place }: Problem, severity: Severity): Line {
  const where = place && { ...place, file: shortPath(place.file) };
  return [
    describeProblem({ place: where, message: '' }),
    styled(SEVERITY_STYLES[severity], severity),
    `: ${message}`,
    ...(code ? [styled('dim', ` [${code}]`)] : []),
  ];
}

type Verdict = Pick<Critique, 'verdict' | 'summary' | 'reasons'>;

export const verdictLines = ({ verdict, summary, reasons }: Verdict, columns: number): Line[] => [
  ...paragraph(
    [styled(verdict === 'keep' ? 'green' : 'yellow', `[${verdict}] `)],
    summary,
    columns,
  ),
  ...reasons.flatMap((reason) => paragraph(['- '], reason, columns)),
];

export const problemJson = ({ place, ...problem }: Problem) => ({ ...problem, ...place });
