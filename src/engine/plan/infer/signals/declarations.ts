import { isInDoubt } from '../doubt';
import { isLinked, type Links, type Signal, type Subject } from '../evidence';
import { isTestFile } from '../mentioned-paths';
import { onlyTests, showsCode } from '../subjects';

const DECLARING_FILE = /(^|[/._-])(types?|models?|schemas?|entities)[/._-]/i;
const DECLARING_NAME = /\b(types|schemas?|interfaces?)\b/i;

/** Were every task to wait for every such one, a long plan's work would be quadratic. */
const MOST = 12;

function declares({ writes, task }: Subject): boolean {
  const sources = writes.filter((path) => !isTestFile(path));
  return (
    DECLARING_NAME.test(task.name) ||
    (sources.length > 0 && sources.every((path) => DECLARING_FILE.test(path)))
  );
}

/** Prose seldom names the types that it relies on. A terse task keeps its written order anyway. */
const mayUseAny = (subject: Subject, links: Links) =>
  !showsCode(subject) &&
  !onlyTests(subject) &&
  !isLinked(subject, links) &&
  !isInDoubt(subject, links);

/** A task whose text points to no other waits for the earlier ones that declare types or schemas. */
export const declarations = (links: Links): Signal =>
  function* (subjects) {
    const needs: Subject[] = [];
    for (const subject of subjects) {
      if (declares(subject)) needs.push(subject);
      else if (mayUseAny(subject, links)) {
        for (const need of needs.slice(-MOST)) yield { subject, need, reason: 'may use its types' };
      }
    }
  };
