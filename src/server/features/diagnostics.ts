import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  CodeActionKind,
  DiagnosticSeverity,
  type CodeAction,
  type CodeActionParams,
  type Diagnostic as ProtocolDiagnostic,
} from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { CONFIG_FILE, type Diagnostic } from '../../engine/api/basics';
import { toLocation, toRange, toWorkspaceEdit } from '../convert';
import type { OpenFile, OpenPlan } from '../open-files';
import { ANNOTATE_PLAN, DRAFT_FROM_FILE } from '../protocol';

// The bundle is in dist/, beside docs/, in both the extension and the npm package.
const PAGE = join(__dirname, '..', 'docs', 'diagnostics.md');

let lines: string[] | undefined;

/**
 * Links to the documentation of a diagnostic code. VS Code ignores heading anchors in a local file,
 * so `byLine` uses a line fragment such as `#L12` instead.
 */
function docsLink(code: string, byLine: boolean): string {
  lines ??= existsSync(PAGE) ? readFileSync(PAGE, 'utf8').split('\n') : [];
  const index = byLine ? lines.findIndex((line) => /^#+ `?([\w-]+)/.exec(line)?.[1] === code) : -1;
  return URI.file(PAGE)
    .with({ fragment: index < 0 ? code : `L${index + 1}` })
    .toString();
}

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  information: DiagnosticSeverity.Information,
};

/** VS Code shows at most this many diagnostics for one file. */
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

const toDiagnostic = (document: TextDocument, found: Diagnostic): ProtocolDiagnostic => ({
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
      message: `This plan cannot run until ${CONFIG_FILE} is fixed: ${first.message}${more.length > 0 ? ` (and ${more.length} more)` : ''}`,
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

/**
 * Limits how many diagnostics get quick fixes in one request, since a whole plan may be selected.
 */
const MOST_DIAGNOSTICS = 20;

export function codeActions(
  { document, diagnostics }: OpenFile,
  { range, context }: CodeActionParams,
  canPreview: boolean,
): CodeAction[] {
  if (context.only && !context.only.includes(CodeActionKind.QuickFix)) return [];
  const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
  return diagnostics
    .filter(({ span }) => span.start <= end && start <= span.end)
    .slice(0, MOST_DIAGNOSTICS)
    .flatMap((found) => [
      ...actionsFor(found, document, canPreview),
      ...(canPreview && isSaved(document) && REDRAFTED.includes(found.code)
        ? [redraftAction(found, document)]
        : []),
    ]);
}

/** An agent can rewrite a file that cannot be read as a plan, or that runs one task at a time. */
const REDRAFTED = ['no-tasks', 'guessed-tasks', 'sequential-plan'];

const isSaved = ({ uri }: TextDocument) => uri.startsWith('file:');

function redraftAction(found: Diagnostic, document: TextDocument): CodeAction {
  const title = 'Have an agent write a parallel plan from this file';
  const command = { title, command: DRAFT_FROM_FILE, arguments: [document.uri] };
  return {
    kind: CodeActionKind.QuickFix,
    diagnostics: [toDiagnostic(document, found)],
    title,
    command,
  };
}

function actionsFor(found: Diagnostic, document: TextDocument, canPreview: boolean): CodeAction[] {
  const shared = { kind: CodeActionKind.QuickFix, diagnostics: [toDiagnostic(document, found)] };
  const edits = found
    .fixes()
    .map(({ title, edits }) => ({ ...shared, title, edit: toWorkspaceEdit(document, edits) }));
  if (!canPreview || found.code !== 'sequential-plan' || edits.length === 0) {
    return edits.map((action) => ({ ...action, isPreferred: edits.length === 1 }));
  }
  const title = 'Preview inferred depends_on';
  const command = { title, command: ANNOTATE_PLAN, arguments: [document.uri] };
  return [{ ...shared, title, command, isPreferred: true }, ...edits];
}
