// Parses source code just enough to tell whether it is complete, and where its top-level statements
// are. When in doubt it says incomplete, which only means that no draft is made.

const ALIASES: [RegExp, string][] = [
  [/^([cm]?[jt]sx?|javascript|typescript)$/, 'js'],
  [/^python3?$/, 'py'],
  [/^golang$/, 'go'],
  [/^rust$/, 'rs'],
  [/^ruby$/, 'rb'],
  [/^kotlin$/, 'kt'],
  [/^(csharp|c#)$/, 'cs'],
  [/^(cc|cpp|c\+\+|h|hpp)$/, 'c'],
  [/^(exs|elixir)$/, 'ex'],
  [/^gdscript$/, 'gd'],
];

/** Returns a language's canonical name, given a file extension or a code fence's label. */
export const languageNamed = (name: string) =>
  ALIASES.find(([names]) => names.test(name))?.[1] ?? name;

export const languageOf = (path: string) => languageNamed(/\.(\w+)$/.exec(path)?.[1] ?? '');

const either = (...patterns: RegExp[]) =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'g');

const QUOTED = /"(?:\\.|[^"\\\n])*"|(?<!\w{3})'(?:\\.|[^'\\\n])*'/;
const SLASH_COMMENT = /(?<!:)\/\/.*|\/\*[^]*?\*\//;
const TEMPLATE = /`(?:\\[^]|\$\{(?:[^{}`]|`[^`]*`|\{[^{}`]*\})*\}|\$(?!\{)|[^`\\$])*`/;
const REGEX =
  /(?<=[=(,:!&|?[] {0,9}|\n {0,40}|=> |return )\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\//;
const TRIPLE_QUOTED = /"""[^]*?"""|'''[^]*?'''/;

/** Each language's strings and comments. */
const LITERALS: Record<string, RegExp> = {
  js: either(SLASH_COMMENT, QUOTED, TEMPLATE, REGEX),
  py: either(/#.*/, TRIPLE_QUOTED, QUOTED),
  rb: either(/#.*/, QUOTED, REGEX),
  rs: either(SLASH_COMMENT, /r#"[^]*?"#|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/),
  sql: either(/--.*/, SLASH_COMMENT, /'[^']*'/),
};
const OTHER_LITERALS = either(SLASH_COMMENT, TRIPLE_QUOTED, QUOTED, /`[^`]*`/);

const COMMENT = /^(\/[/*]|#|--)/;

/** The same lines, with comments removed and each string reduced to a quotation mark. */
const withoutLiterals = (text: string, language: string) =>
  text.replace(LITERALS[language] ?? OTHER_LITERALS, (literal) =>
    COMMENT.test(literal)
      ? literal.replace(/.+/g, '')
      : '"' + '\n "'.repeat(literal.split('\n').length - 1),
  );

const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' };

/** For each line, how many brackets are open at its start. Null if the brackets do not pair up. */
function depthsOf(lines: string[]): number[] | null {
  const expected: string[] = [];
  const depths: number[] = [];
  for (const line of lines) {
    depths.push(expected.length);
    for (const bracket of line.match(/[()[\]{}]/g) ?? []) {
      const closer = CLOSERS[bracket];
      if (closer) expected.push(closer);
      else if (expected.pop() !== bracket) return null;
    }
  }
  return expected.length === 0 ? depths : null;
}

/** A comment that stands in for code, such as `// ... existing fields`. */
const ELIDING_COMMENT =
  /(?:(?<!:)\/\/|\/\*|#) *(?:\.\.\.|…|\(?(?:existing|rest of|unchanged|same as (?:before|above))\b|.{0,80}(?:existing|现有|原有|其他|其余).{0,80}(?:\.\.\.|…|不变))/i;

/** An ellipsis in place of code, a stub, or a function that has a signature and no body. */
const ELIDED_CODE =
  /\.\.\.\s*[,;)\]}]|^\s*\.\.\.\s*$|…|\b(?:todo|unimplemented)!\(|^(?:pub(?:\(\w+\))? |export )?(?:const |async )*(?:fn|function) [^{};]*;|^(?:pub(?:\(\w+\))? |export )?(?:const |async )*(?:fn|function|func) [^{};\n]*[^{};\n(,<\s]$(?!\n(?:\{|\s|where))/m;

/** Whether `text` is complete code that starts at the top level, with nothing left out. */
export function isWhole(text: string, language: string): boolean {
  if (language === 'json') return isJson(text);
  const code = withoutLiterals(text, language);
  // In Python an ellipsis is also real code, as in `tuple[int, ...]`.
  const checked = language === 'py' ? code.replace(/\.\.\.(?=\s*[,\])])/g, '') : code;
  return (
    // Markup, sample output and a lone object are often fenced as JavaScript.
    (language === 'js' ? /^(?:\s*\n)?[\w"@(#]/ : /^(?:\s*\n)?\S/).test(code) &&
    depthsOf(code.split('\n')) !== null &&
    !ELIDING_COMMENT.test(text) &&
    !ELIDED_CODE.test(checked)
  );
}

export const isBalanced = (text: string, language: string) =>
  language === 'json'
    ? isJson(text)
    : depthsOf(withoutLiterals(text, language).split('\n')) !== null;

function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(/^\uFEFF/, ''));
    return true;
  } catch {
    // A parse error only means that the text is not JSON.
    return false;
  }
}

/** A top-level statement. */
export interface Statement {
  /** With the comments and decorators above it, and the blank lines below it. */
  text: string;
  /** Without comments, decorators and the contents of strings. */
  code: string;
}

const DECORATOR = /^(@|#\[)/;

/**
 * Splits code into statements. Joining their texts with line breaks restores the code. Returns null
 * if the brackets are unbalanced.
 */
export function statementsOf(text: string, language: string): Statement[] | null {
  const [lines, code] = [text.split('\n'), withoutLiterals(text, language).split('\n')];
  const depths = depthsOf(code);
  if (!depths) return null;
  const heads = code.flatMap((line, at) => (depths[at] === 0 && /^[^\s{]/.test(line) ? at : []));
  const starts: { start: number; head: number }[] = [];
  for (const head of heads) {
    const previous = starts.at(-1);
    if (previous && DECORATOR.test(code[previous.head] ?? '')) {
      previous.head = head;
      continue;
    }
    let start = previous ? head : 0;
    while (start > 0 && lines[start - 1]?.trim() && !code[start - 1]?.trim()) start--;
    starts.push({ start, head });
  }
  if (starts.length === 0) return [{ text, code: '' }];
  return starts.map(({ start, head }, at) => ({
    text: lines.slice(start, starts[at + 1]?.start).join('\n'),
    code: code.slice(head, starts[at + 1]?.start).join('\n'),
  }));
}
