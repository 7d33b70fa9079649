import { quote, type Signal, type Subject } from '../evidence';
import { compoundsIn, identifiersIn, keyOf, namesIn } from '../identifiers';
import { stemOf } from '../mentioned-paths';
import { captures, quotedIn, cached } from '../scan';
import { onlyTests } from '../subjects';

const MODIFIERS =
  /(?:(?:export|default|pub(?:\(\w+\))?|public|async|abstract|static|final|data) )*/;
const DECLARES =
  /(?:function\*?|class|interface|type|enum|struct|trait|protocol|record|def|fn|fun|func(?: \([^)\n]*\))?)/;
const DEFINITION = new RegExp(
  [
    `^[ \\t]*${MODIFIERS.source}${DECLARES.source} (\\w{3,}) ?[({<:=\\[esi]`,
    /^(?:export|pub) (?:const|let|static) (\w{3,})/.source,
    /^([A-Z][A-Z\d]*_\w+) ?[=:]/.source,
    /^(\w{3,})\(\) ?\{/.source,
    /\bCREATE TABLE (?:IF NOT EXISTS )?["`]?(\w+)/.source,
  ].join('|'),
  'gm',
);

/** "Add a `retryDelay` option". */
const INTRODUCTION =
  /\b(?:add|creat|defin|implement|export|expos|introduc|extract|build|declar|new)\w*\b([^\n]{0,160})/gi;
/** A list item or table row that opens with a name, as in a list of methods. */
const LISTED = /^[ \t]*(?:[-*|]|\d+\.) +`(\w+)(?:`| ?[(=<{])/gm;

/** The body of a type, up to its closing brace or, in Python, the next line at the margin. */
const TYPE_BODY =
  /\b(?:(?:interface|struct|type|enum|message)\b[^\n{;]{0,80}|z\.object\()\{([^{}]*)|^class \w+.{0,80}:\r?\n((?:[ \t].*\r?\n)+)/gm;
const FIELD = /^[+ \t]*(?:(?:pub|readonly|public|val|var|let) )?(\w+)(?:\??:|[ \t]+[\w*[=]|[,(])/gm;

const fieldsIn = cached(({ code }) =>
  compoundsIn(captures(captures(code, TYPE_BODY).join('\n'), FIELD).join(' ')),
);

const keysIn = cached((scan) => Array.from(namesIn(scan), (name) => ({ name, key: keyOf(name) })));

const definedIn = cached(({ code }) => new Set(captures(code, DEFINITION)));

/** Other packages reach a name only once an index file passes it on. */
const reExportedIn = cached(({ code }) =>
  identifiersIn(captures(code, /^export (?:type )?\{([^{}]*)\} from/gm).join(' ')),
);

const introducedIn = cached((scan) => {
  const { name, prose, code } = scan;
  // In a heading, "GitHub" looks like a name too, but never shows as code.
  const asCode = `${quotedIn(scan).join(' ')} ${code}`;
  const titled = compoundsIn(name).filter((word) => asCode.includes(word));
  const added = captures(prose, INTRODUCTION).flatMap((rest) => captures(rest, /`(\w+)[^`]*`/g));
  return compoundsIn([...titled, ...added, ...captures(prose, LISTED)].join(' '));
});

/** A task that uses a name waits for the earlier task that defines it, or first says it adds it. */
export const symbols: Signal = function* (subjects, _, checkout) {
  const sources = new Map<string, Subject>();
  for (const subject of subjects) {
    const defined = definedIn(subject.scan);
    for (const { name, key } of keysIn(subject.scan)) {
      const need = sources.get(key);
      if (need && !defined.has(name)) yield { subject, need, reason: `uses ${quote(name)}` };
    }
    if (onlyTests(subject)) continue;
    const isNew = (name: string) => !checkout.hasName(name);
    const passedOn = reExportedIn(subject.scan);
    for (const name of [...[...defined].filter(isNew), ...passedOn]) {
      sources.set(keyOf(name), subject);
    }
    const fileNames = subject.creates.map(stemOf).filter((stem) => /[A-Z_-]/.test(stem));
    for (const name of [...introducedIn(subject.scan), ...fieldsIn(subject.scan), ...fileNames]) {
      if (!sources.has(keyOf(name)) && isNew(name)) sources.set(keyOf(name), subject);
    }
  }
};
