import { unique } from '../../../base/collections';
import { onlyTests, quote, type Signal, type Subject } from '../evidence';
import { compoundsIn, identifiersIn, keyOf, namesIn } from '../identifiers';
import { baseName, endAlike, pathsInCode, pathsInProse, stemOf } from '../mentioned-paths';
import { importsIn, Modules } from '../modules';
import { cached, captures, quotedIn, type Scan } from '../../scan';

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

/** Matches prose that introduces a name, such as "Add a `retryDelay` option". */
const INTRODUCTION =
  /\b(?:add|creat|defin|implement|export|expos|introduc|extract|build|declar|new)\w*\b([^\n]{0,160})/gi;
/**
 * Matches a name with its kind, such as "class `Bucket`". A plain word counts as a name only then.
 */
const KIND = new RegExp(
  `\\b(?:${DECLARES.source}|component|hook) \`(\\w{3,})|\`(\\w{3,})(?:\\(\\))?\` (?:${DECLARES.source}|component|hook)\\b`,
  'g',
);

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

/** Other packages can use a name only after an index file re-exports it. */
const reExportedIn = cached(({ code }) =>
  identifiersIn(captures(code, /^export (?:type )?\{([^{}]*)\} from/gm).join(' ')),
);

const introducedIn = cached((scan) => {
  const { name, prose, code } = scan;
  // A name in the heading counts only if it also appears as code, which rules out "GitHub".
  const asCode = `${quotedIn(scan).join(' ')} ${code}`;
  const titled = compoundsIn(name).filter((word) => asCode.includes(word));
  const added = captures(prose, INTRODUCTION).flatMap((rest) => captures(rest, /`(\w+)[^`]*`/g));
  const compounds = compoundsIn([...titled, ...added, ...captures(prose, LISTED)].join(' '));
  return [...compounds, ...captures(prose, INTRODUCTION).flatMap((rest) => captures(rest, KIND))];
});

/**
 * Whether a task declares exactly this name. Unrelated code often shares a field's name, or has the
 * same words in another spelling, so those matches are only guesses.
 */
const declares = (scan: Scan, name: string) =>
  definedIn(scan).has(name) ||
  reExportedIn(scan).includes(name) ||
  introducedIn(scan).includes(name);

/** A task that uses a name waits for the earlier task that defines it, or first says it adds it. */
export const symbols: Signal = function* (subjects, { checkout }) {
  const sources = new Map<string, Subject>();
  for (const subject of subjects) {
    const defined = definedIn(subject.scan);
    for (const { name, key } of keysIn(subject.scan)) {
      const need = sources.get(key);
      if (!need || defined.has(name)) continue;
      yield { subject, need, reason: `uses ${quote(name)}`, isGuess: !declares(need.scan, name) };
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

/** Builds a pattern for a label's line and the indented lines that continue it. */
const entry = (label: string) =>
  new RegExp(`^([ \\t]*)(?:[-*] )?\\**${label}\\**[:：].*(?:\\r?\\n\\1[ \\t]+\\S.*)*`, 'gim');

/** Reads the names under a label. From `parse(text: string): Plan` it takes only `parse`. */
function itemsUnder(label: string) {
  const pattern = entry(label);
  return cached(({ prose }) => {
    const text = prose.match(pattern)?.join('\n') ?? '';
    const quoted = captures(text, /`<?([^`\s(<{:]*)[^`]*`/g).filter((name) => name.length > 2);
    return unique([...quoted, ...compoundsIn(text.replace(/`[^`]*`/g, ''))]);
  });
}

const [consumedIn, producedIn] = [itemsUnder('Consumes'), itemsUnder('Produces')];

/** A task waits for the earlier one that `Produces` what it `Consumes`. */
export const consumes: Signal = function* (subjects) {
  const producers = new Map<string, Subject>();
  for (const subject of subjects) {
    for (const item of consumedIn(subject.scan)) {
      const need = producers.get(item);
      const proof = { words: item, after: 'Consumes' };
      if (need) yield { subject, need, reason: `consumes ${quote(item)}`, proof };
    }
    for (const item of producedIn(subject.scan)) {
      if (!consumedIn(subject.scan).includes(item)) producers.set(item, subject);
    }
  }
};

/** A task whose code imports a file waits for the earlier task that writes it. */
export const imports: Signal = function* (subjects, { checkout }) {
  const modules = new Modules(checkout);
  for (const subject of subjects) {
    for (const imported of importsIn(subject.scan)) {
      const { found, exact, own } = modules.find(imported, subject.writes);
      for (const { path, writer, creator } of exact || !own ? found : []) {
        const reason = `imports ${quote(baseName(path))}`;
        // Go imports a folder, which says nothing certain of any one file in it.
        const certain = exact && found.length === 1 && !own && !path.endsWith('.go');
        const proof = certain && creator?.listsFiles ? { words: imported.written } : undefined;
        if (creator) yield { subject, need: creator, reason, proof };
        // Waiting for the file's latest writer is only a guess, since that change may be unrelated.
        // If it is related, the `symbols` signal usually finds it.
        yield { subject, need: writer, reason, isGuess: true };
      }
    }
    modules.add(subject);
  }
};

/** Matches "Remove the old `loadAll`" at the start of a heading, a step or a sentence. */
const REMOVAL = /(?:^|[.:*\]-] ?)(?:Remove|Delete|Drop|Retire)\b[^`\n.]{0,40}`([\w./-]+)/gm;
const DROPPED = /\b(?:DROP (?:COLUMN|TABLE) (?:IF EXISTS )?"?|git rm (?:-\w+ )?)([\w./-]+)/g;
/** How many earlier tasks are searched for each removal. Searching them all would be quadratic. */
const LONGEST_REACH = 50;

const removedIn = cached(({ name, prose, code }) => {
  const titled = /^(remove|delete|drop|retire)\b/i.test(name)
    ? compoundsIn(name).filter((word) => /[a-z]/.test(word))
    : [];
  // A migration that creates a table also says how to drop it again.
  const dropped = /\b(CREATE TABLE|ADD COLUMN)\b/.test(code) ? [] : captures(code, DROPPED);
  const all = [...titled, ...captures(prose, REMOVAL), ...dropped];
  return {
    names: all.filter((item) => compoundsIn(item)[0] === item || /^[A-Z]\w+$/.test(item)),
    paths: all.filter((item) => /\/.*\.\w+$/.test(item)),
  };
});

const importedIn = cached((scan) => new Set(importsIn(scan).map(({ module }) => baseName(module))));

const usesFile = (scan: Scan, path: string) =>
  importedIn(scan).has(stemOf(path)) ||
  [...pathsInProse(scan), ...pathsInCode(scan)].some((named) => endAlike(named, path));

/** A task that removes a name or a file waits for the earlier tasks that work on its uses. */
export const removals: Signal = function* (subjects, { checkout }) {
  const usesName = ({ scan, writes }: Subject, name: string) =>
    namesIn(scan).has(name) || writes.some((path) => checkout.holds(path, name));
  const scansOf = ({ scan, writes }: Subject) => [
    scan,
    ...writes.flatMap((path) => checkout.source(path) ?? []),
  ];
  for (const subject of subjects) {
    const { names, paths } = removedIn(subject.scan);
    const listed = subject.task.files.filter(({ action }) => action === 'delete');
    const files = [...listed.map(({ path }) => path), ...paths];
    if (names.length + files.length === 0) continue;
    for (const need of subjects.slice(Math.max(0, subject.index - LONGEST_REACH), subject.index)) {
      const removed =
        names.find((name) => usesName(need, name)) ??
        files.find((path) => scansOf(need).some((scan) => usesFile(scan, path)));
      if (removed) yield { subject, need, reason: `removes ${quote(baseName(removed))}` };
    }
  }
};
