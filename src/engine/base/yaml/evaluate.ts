import type { Alias, Document, ErrorCode } from 'yaml';
import { messageOf } from '../refusal';
import type { Span } from '../text';
import { yaml } from './libraries';

const MAX_LENGTH = 100_000;
const MAX_ALIASES = 200;

const PLAINER: Partial<Record<ErrorCode, string>> = {
  DUPLICATE_KEY: 'this key appears twice in its block',
  MULTIPLE_DOCS: 'a second document starts here',
  NON_STRING_KEY: 'a key must be plain text',
  RESOURCE_EXHAUSTION: 'it is nested too deeply',
  TAB_AS_INDENT: 'indent with spaces, not tabs',
};

/** Pasted non-breaking spaces are read as spaces, and a lone CR ends a line. Offsets stay the same. */
export const parseYaml = (source: string): Document.Parsed =>
  yaml().parseDocument(source.replace(/[\u00A0\u2007\u202F]/g, ' ').replace(/\r(?!\n)/g, '\n'), {
    merge: true,
    prettyErrors: false,
    stringKeys: true,
    logLevel: 'error',
  });

/** The data that `source` stands for, or the first reason why it has none. */
export function evaluateYaml(source: string): {
  document: Document.Parsed;
  data?: unknown;
  faults: Fault[];
} {
  const refusal = refuse(source);
  const document = parseYaml(refusal ? '' : source);
  return { document, ...(refusal ? { faults: [refusal] } : evaluate(document)) };
}

type Fault = Span & { message: string };

function refuse(source: string): Fault | undefined {
  const at = (message: string) => ({ start: 0, end: 0, message });
  if (source.length > MAX_LENGTH) {
    return at(`This YAML is too large: the limit is ${MAX_LENGTH / 1000} KB.`);
  }
  if (/^\s*(```|~~~)/.test(source))
    return at('This is a Markdown fence. Keep only the YAML inside it.');
  return source.includes('\0') ? at('This is not UTF-8 text. Save the file as UTF-8.') : undefined;
}

function evaluate(document: Document.Parsed): { data?: unknown; faults: Fault[] } {
  // Errors after the first are mostly its echoes.
  const [error] = document.errors;
  if (error) {
    const message = PLAINER[error.code] ?? error.message;
    return { faults: [{ start: error.pos[0], end: error.pos[1], message: invalid(message) }] };
  }
  const aliases: Alias[] = [];
  yaml().visit(document, { Alias: (_, alias) => void aliases.push(alias) });
  const fault = (alias: Alias | undefined, message: string) => ({
    faults: [{ start: alias?.range?.[0] ?? 0, end: alias?.range?.[1] ?? 0, message }],
  });
  const tooMany = 'The aliases here expand to too much data. Write the values out instead.';
  if (aliases.length > MAX_ALIASES) return fault(aliases[0], tooMany);
  for (const alias of aliases) {
    const anchorEnd = alias.resolve(document)?.range?.[1];
    if (anchorEnd === undefined) {
      return fault(alias, invalid('a value that starts with * is an alias. Put it in quotes'));
    }
    if (anchorEnd > (alias.range?.[0] ?? 0))
      return fault(alias, invalid('this alias holds itself'));
  }
  try {
    return { data: document.toJS() as unknown, faults: [] };
  } catch (thrown) {
    return fault(
      aliases[0],
      thrown instanceof ReferenceError ? tooMany : invalid(messageOf(thrown)),
    );
  }
}

const invalid = (cause: string) => `This is not valid YAML: ${cause}.`;
