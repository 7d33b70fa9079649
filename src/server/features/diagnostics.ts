import { DiagnosticSeverity, type Diagnostic as ProtocolDiagnostic } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import type { Diagnostic } from '../../engine/base/diagnostic';
import { CONFIG_FILE } from '../../engine/plan/config/config';
import { toLocation, toRange } from '../convert';
import { docsLink } from '../docs';
import type { OpenFile, OpenPlan } from '../open-files';

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
};

/** VS Code shows no more than this for one file. */
const MOST_SENT = 1000;

export function diagnostics(file: OpenFile, linkByLine: boolean): ProtocolDiagnostic[] {
  const worstFirst = file.diagnostics.toSorted(
    (a, b) => SEVERITIES[a.severity] - SEVERITIES[b.severity],
  );
  return [
    ...(file.kind === 'plan' ? brokenConfig(file) : []),
    ...worstFirst.slice(0, MOST_SENT).map((found) => toDiagnostic(file.document, found)),
  ].map((found) => ({
    ...found,
    codeDescription: { href: docsLink(String(found.code), linkByLine) },
  }));
}

export const toDiagnostic = (document: TextDocument, found: Diagnostic): ProtocolDiagnostic => ({
  source: 'planloom',
  code: found.code,
  severity: SEVERITIES[found.severity],
  range: toRange(document, found.span),
  message: found.message,
  relatedInformation: found.related.map(({ span, message }) => ({
    location: toLocation(document, span),
    message,
  })),
});

/** A config's errors are also shown on the plan, since the config may not be open. */
function brokenConfig({ configProblems, document, plan }: OpenPlan): ProtocolDiagnostic[] {
  const [first, ...more] = configProblems;
  if (!first) return [];
  const start = plan.text.search(/\S/);
  return [
    {
      source: 'planloom',
      code: first.code,
      severity: DiagnosticSeverity.Error,
      range: toRange(document, { start, end: start + plan.text.slice(start).search(/\r|\n|$/) }),
      message: `This plan cannot run until ${CONFIG_FILE} is mended: ${first.message}${more.length > 0 ? ` (and ${more.length} more)` : ''}`,
      relatedInformation: configProblems.flatMap(({ place, message }) => {
        if (!place) return [];
        const at = { line: place.line - 1, character: place.column - 1 };
        return {
          location: { uri: URI.file(place.file).toString(), range: { start: at, end: at } },
          message,
        };
      }),
    },
  ];
}
