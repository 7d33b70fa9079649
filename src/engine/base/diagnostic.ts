import type { TextEdit, Span } from './text';

export type Severity = 'error' | 'warning' | 'information';

/** Codes are stable: programs and docs links depend on them. */
export const SEVERITIES = {
  'no-tasks': 'error',
  'too-large': 'error',
  'plan-syntax': 'error',
  'duplicate-task': 'error',
  'unknown-task': 'error',
  'ambiguous-task': 'error',
  cycle: 'error',
  'name-mismatch': 'warning',
  'file-overlap': 'warning',
  'modify-before-create': 'warning',
  'hidden-dependency': 'warning',
  'missing-file': 'warning',
  'path-outside-repo': 'warning',
  'broken-fence': 'warning',
  'guessed-tasks': 'warning',
  'unread-task': 'warning',
  'unread-dependency': 'warning',
  'unread-check': 'warning',
  'unknown-agent': 'warning',
  'lands-with-order': 'error',
  'mostly-unannotated': 'warning',
  'cancelled-task': 'information',
  'outside-dependency': 'information',
  'no-files': 'information',
  'sequential-plan': 'information',
  'mode-syntax': 'error',
  'mode-schema': 'error',
  'unknown-workstream': 'error',
  'wave-too-large': 'error',
  'scope-overlap': 'error',
  'unassigned-task': 'error',
  'out-of-scope': 'error',
  'unknown-scope': 'warning',
  'team-no-gain': 'warning',
  'solo-could-be-team': 'information',
  'config-syntax': 'error',
  'config-schema': 'error',
  'config-ignored-key': 'warning',
} as const satisfies Record<string, Severity>;

export type DiagnosticCode = keyof typeof SEVERITIES;

export interface Fix {
  title: string;
  edits: TextEdit[];
}

export interface Diagnostic {
  code: DiagnosticCode;
  severity: Severity;
  span: Span;
  /** What is wrong, and what to do. */
  message: string;
  related: { span: Span; message: string }[];
  /** For `cycle`: how many dependencies lie on this cycle, or on others that cross it. */
  cycleSize?: number;
  /** Worked out on demand, since most diagnostics are never fixed through the editor. */
  fixes: () => Fix[];
}

export function diagnostic(
  code: DiagnosticCode,
  span: Span,
  message: string,
  { related = [], fixes = () => [] }: Partial<Pick<Diagnostic, 'related' | 'fixes'>> = {},
): Diagnostic {
  return { code, severity: SEVERITIES[code], span, message, related, fixes };
}

export const isError = ({ severity }: { severity: Severity }) => severity === 'error';
