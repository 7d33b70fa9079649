import type { Signal, Subject } from '../evidence';
import { onlyTests } from '../subjects';

const CHECKPOINT = /^(verify|validate|checkpoint|gate|final\w*|run (all|the full|full))\b/i;
// Earlier in a plan, these words are more often about the product: "Add manual retries".
const LATE_CHECK =
  /^(run|confirm|check|review)\b|\b(final|manual(ly)?|smoke|e2e|end[- ]to[- ]end|acceptance|self-review|verification|sanity|QA)\b|验证|验收|検証|最終/i;
const LATE_RELEASE =
  /^(release|publish|deploy|ship|push|commit|clean[ -]?up|wrap[ -]?up)\b|\b(bump|PR|pull request|CI|docker\w*|deployment)\b/i;
const DOCS =
  /\b(docs|documentation|readme|changelog|release notes|guide)\b|^document\b|文档|ドキュメント/i;

function roleOf({ task: { name }, index }: Subject, total: number) {
  const late = index >= Math.min(total - 2, total * 0.75);
  if (CHECKPOINT.test(name) || (late && LATE_CHECK.test(name))) return 'checks';
  if (late && LATE_RELEASE.test(name)) return 'wraps up';
  return DOCS.test(name) ? 'documents' : undefined;
}

/** A check, a release or documentation waits for all before it. The first two hold back the rest. */
export const wrapUp: Signal = function* (subjects) {
  let checkpoint: Subject | undefined;
  let documented = 0;
  for (const subject of subjects) {
    const role = roleOf(subject, subjects.length);
    if (role) {
      const from = role === 'documents' ? documented : (checkpoint?.index ?? 0);
      for (const need of subjects.slice(from, subject.index)) {
        if (role === 'documents' && onlyTests(need)) continue;
        yield { subject, need, reason: `${role} earlier work` };
      }
      if (role !== 'documents' || !onlyTests(subject)) documented = subject.index;
    }
    if (checkpoint) yield { subject, need: checkpoint, reason: 'follows a checkpoint' };
    if (role && role !== 'documents') checkpoint = subject;
  }
};
