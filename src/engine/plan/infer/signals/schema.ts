import { posix } from 'node:path';
import { onlyTests, quote, type Signal, type Subject } from '../evidence';
import { compoundsIn, identifiersIn, keyOf, namesIn } from '../identifiers';
import { cached, captures, quotedIn } from '../../scan';

const NAME = /["`']?(?:\w+\.)?(\w+)["`']?/.source;

/** Where a statement on a table begins, in SQL, Prisma, Drizzle, Knex, Laravel, Alembic or Rails. */
const TABLE = new RegExp(
  [
    `\\b(?:CREATE|ALTER) TABLE (?:IF (?:NOT )?EXISTS )?${NAME}`,
    `\\bCREATE UNIQUE INDEX [\\w" ]{0,100}\\sON ${NAME}`,
    /^model (\w+) \{/.source,
    /(?:\b(?:pg|sqlite|mysql|create|alter)_?Table|Schema::(?:create|table)|\badd_column)[( ]\s*['":](\w+)/
      .source,
  ].join('|'),
  'gim',
);
/** A statement ends at a semicolon, a closing brace at the margin, or an empty line. */
const STATEMENT = /^[^]{0,3000}?(?=;\s*$(?!\s*(?:\$?t|table)\b)|^\}|\n\s*\n|(?![^]))/m;
const COLUMN = new RegExp(
  [
    `\\bADD (?:COLUMN )?(?:IF NOT EXISTS )?(?!CONSTRAINT|UNIQUE|PRIMARY|FOREIGN)${NAME}`,
    `\\bRENAME COLUMN \\S+ TO ${NAME}`,
    `[(,\\n][ \\t]*${NAME}[ \\t]+(?:text|(?:var)?char|(?:big|small)?int|bool|uuid|date|time|real|float|double|decimal|numeric|json|blob|string)`,
    /(?:\w\(\s*['"]|[ ,]:)(\w+)/.source,
  ].join('|'),
  'gi',
);
const KEY = /\b(unique|primary key)/i;
/** Matches an upsert, which depends on the migration that adds the table's unique key. */
const UPSERT = /\bon_?(conflict| conflict| duplicate key)|\bupsert|\bor (replace|ignore)\b/i;

const changesIn = cached((scan) => {
  const code = [scan.code, ...quotedIn(scan)].join('\n');
  return Array.from(code.matchAll(TABLE), (match) => {
    const end = match.index + match[0].length;
    const rest = STATEMENT.exec(code.slice(end, end + 3000))?.[0] ?? '';
    const table = match.slice(1).find(Boolean) ?? '';
    return { table, columns: captures(rest, COLUMN), hasKey: KEY.test(match[0] + rest) };
  });
});

/** Normalizes a table's name, so that `loans`, `Loan` and `loan` are equal. */
const singular = (word: string) => keyOf(word.toLowerCase()).replace(/(ie|e)?s$|[ey]$/, '');

const usesIn = cached((scan) => {
  const words = identifiersIn([scan.code, ...quotedIn(scan)].join(' '));
  return {
    names: new Set([...words, ...namesIn(scan)].map(keyOf)),
    tables: new Set(words.map(singular)),
    upserts: UPSERT.test(scan.code + scan.prose),
  };
});

/** Scanned in place of a task's text until some task has defined a schema, to save work. */
const UNREAD = { name: '', prose: '', code: '' };

/** Most tables have these columns, so they do not identify one. */
const COMMON = /^(id|name|type|(created|updated)_?at)$/i;

/** A task waits for the migration or schema change that adds a column or a key that it uses. */
export const schema: Signal = function* (subjects, { checkout }) {
  const columns = new Map<string, { table: string; column: string; need: Subject }>();
  const keys = new Map<string, { table: string; need: Subject }>();
  for (const subject of subjects) {
    const { names, tables, upserts } = usesIn(columns.size + keys.size > 0 ? subject.scan : UNREAD);
    for (const key of names) {
      const found = columns.get(key);
      if (!found) continue;
      // A column name that is an ordinary word counts only if its table is mentioned too.
      if (compoundsIn(found.column).length === 0 && !tables.has(singular(found.table))) continue;
      // The same name is often only a field or a variable, with no query behind it.
      const reason = `uses the column ${quote(found.column)}`;
      yield { subject, need: found.need, reason, isGuess: true };
    }
    for (const table of upserts ? tables : []) {
      const key = keys.get(table);
      if (key) yield { subject, need: key.need, reason: `relies on a key of ${quote(key.table)}` };
    }
    for (const { table, hasKey, ...change } of onlyTests(subject) ? [] : changesIn(subject.scan)) {
      if (hasKey) keys.set(singular(table), { table, need: subject });
      for (const column of change.columns) {
        if (COMMON.test(column) || subject.writes.some((path) => checkout.holds(path, column)))
          continue;
        columns.set(keyOf(column), { table, column, need: subject });
      }
    }
  }
};

const MIGRATION = /(^|\/)(migrat(ions?|e)|alembic\/versions)\/(\d|V\d)/;

/**
 * Tasks that add numbered migrations to one folder keep their order, since migrations apply in
 * order and parallel tasks could pick the same number.
 */
export const migrations: Signal = function* (subjects) {
  const latest = new Map<string, Subject>();
  for (const subject of subjects) {
    const folders = subject.writes.flatMap((path) => {
      const match = MIGRATION.exec(path);
      return match ? posix.dirname(path.slice(0, match.index + match[0].length)) : [];
    });
    for (const need of folders.flatMap((folder) => latest.get(folder) ?? [])) {
      yield { subject, need, reason: 'adds a later migration' };
    }
    for (const folder of folders) latest.set(folder, subject);
  }
};
