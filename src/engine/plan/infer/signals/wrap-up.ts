import { isLinked, type Links, type Signal, type Subject } from '../evidence';
import { onlyTests } from '../subjects';

const CHECKPOINT =
  /^(verif(y|ication)|validate|checkpoint|gate|final\w*|run (all|the full|full)|full (regression|test|suite))\b/i;
// Earlier in a plan, these words are more often about the product: "Add manual retries".
const LATE_CHECK =
  /^(run|confirm|check|review)\b|\b(final|manual(ly)?|smoke|e2e|end[- ]to[- ]end|acceptance|self-review|verification|sanity|QA)\b|验证|验收|検証|最終/i;
const LATE_RELEASE =
  /^(release|publish|deploy|ship|push|commit|clean[ -]?up|wrap[ -]?up)\b|\b(bump|PR|pull request|CI|docker\w*|deployment)\b/i;
const DOCS =
  /\b(docs|documentation|ADRs?|readme|changelog|release notes|guide)\b|^document\b|文档|ドキュメント/i;
const LATE_DOCS = /\b(changeset|openapi|swagger|postman|polish)\b/i;

const TESTS = /\btest(s|ing)?\b|测试|テスト/i;

/** Were every closing test of a very long plan to look this far back, the work would be quadratic. */
const LONGEST_REACH = 50;

function roleOf(subject: Subject, total: number, links: Links) {
  const { task, index, listsFiles } = subject;
  const { name } = task;
  const late = index >= Math.min(total - 2, total * 0.75);
  if (CHECKPOINT.test(name) || (late && LATE_CHECK.test(name))) return 'checks';
  if (late && LATE_RELEASE.test(name)) return 'wraps up';
  if (DOCS.test(name) || (late && LATE_DOCS.test(name))) return 'documents';
  const isAimed = listsFiles && isLinked(subject, links) && !/integration/i.test(name);
  return late && TESTS.test(name) && !isAimed ? 'tests' : undefined;
}

/**
 * A check or a release waits for all before it, and holds back the rest. Documentation and closing
 * tests wait for all but tests, and hold back nothing.
 */
export const wrapUp = (links: Links): Signal =>
  function* (subjects) {
    let checkpoint: Subject | undefined;
    /** The latest task that waits for all the work before it. */
    let cover: Subject | undefined;
    for (const subject of subjects) {
      const role = roleOf(subject, subjects.length, links);
      const holds = role === 'checks' || role === 'wraps up';
      if (role) {
        const from = (holds ? checkpoint : cover)?.index ?? 0;
        for (const need of subjects.slice(from, subject.index)) {
          if (!holds && need !== cover && onlyTests(need)) continue;
          yield { subject, need, reason: `${role} earlier work` };
        }
        if (holds || !onlyTests(subject) || subject.index - from > LONGEST_REACH) cover = subject;
      }
      if (checkpoint) yield { subject, need: checkpoint, reason: 'follows a checkpoint' };
      if (holds) checkpoint = subject;
    }
  };
