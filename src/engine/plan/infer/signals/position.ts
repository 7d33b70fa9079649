import { isLinked, onlyTests, showsCode, type Links, type Signal, type Subject } from '../evidence';
import { isSource } from '../mentioned-paths';

/** Sections with these names are meant to run side by side. */
const TRACK = /\b(track|(work)?stream|stream)\b/i;
/**
 * After a phase with more tasks than this, only the next phase's first task waits for them all, and
 * the rest wait for that one. Otherwise every `depends_on` line would be unreadable.
 */
const WIDEST = 20;

const DECLARATIONS =
  /(^|[/._-])(types?|models?|domain|schemas?|config|entities|migrations?|constants)[/._-]/i;

/** Whether a task writes only types, schemas or settings, which seldom depend on other code. */
const onlyDeclares = ({ listsFiles, writes }: Subject) =>
  listsFiles && writes.length > 0 && writes.every((path) => DECLARATIONS.test(path));

/** Task 2.1 is in phase 2, whatever heading stands above it. */
function phaseOf({ task: { id, phase } }: Subject) {
  if (phase && TRACK.test(phase.value)) return TRACK;
  return /^\w+(?=\.)/.exec(id)?.[0] ?? phase?.span.start;
}

function needsAreKnown(subject: Subject, before: Subject[], links: Links): boolean {
  if (subject.listsFiles && links.get(subject)?.some((need) => before.includes(need))) return true;
  if (isLinked(subject, links) && (showsCode(subject) || onlyTests(subject))) return true;
  return onlyDeclares(subject) && !before.some(onlyDeclares);
}

/** A task waits for the whole of the phase before its own, unless its text shows what it needs. */
export const phases: Signal = function* (subjects, { links }) {
  let [before, current] = [[] as Subject[], [] as Subject[]];
  for (const subject of subjects) {
    if (current[0] && phaseOf(current[0]) !== phaseOf(subject)) {
      // The next phase does not wait for test-only tasks, unless this phase has nothing else.
      const work = current.filter((task) => !onlyTests(task));
      [before, current] = [work.length > 0 ? work : current, []];
    }
    current.push(subject);
    if (needsAreKnown(subject, before, links)) continue;
    for (const need of before)
      yield { subject, need, reason: 'is in a later phase', isGuess: true };
    if (before.length > WIDEST) before = [subject];
  }
};

const SET_UP =
  /\b(set[ -]?up|scaffold\w*|bootstrap\w*|skeleton|framework|boilerplate|initiali[sz]e|pre-?flight|prerequisites?|foundations?|establish|install|(add|update|upgrade)\b.{0,40}\bdependenc(y|ies)|(create|make)\b.{0,30}\b(branch|worktree|project|package|crate|workspace|structure))\b|初始化|脚手架|セットアップ/i;
const MANIFEST = /(^|\/)(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|pom\.xml|Gemfile)$/;

const setsUp = ({ task, index, creates, writes }: Subject) =>
  SET_UP.test(task.name) ||
  /^0\b/.test(task.id) ||
  (index === 0 && /\bbaseline\b/i.test(task.name)) ||
  (index === 0 ? writes : creates).some((path) => MANIFEST.test(path));

/** Every task waits for the set-up tasks before it, which keep their own order. */
export const setUp: Signal = function* (subjects) {
  let need: Subject | undefined;
  let scaffold: Subject | undefined;
  for (const subject of subjects) {
    if (scaffold) yield { subject, need: scaffold, reason: 'follows set-up' };
    if (need) yield { subject, need, reason: 'follows set-up', isGuess: true };
    if (setsUp(subject)) need = subject;
    // Waiting for a new manifest is not a guess: an agent that found no project would create its
    // own.
    if (subject.creates.some((path) => MANIFEST.test(path))) scaffold = subject;
  }
};

const WIRES =
  /\b(wire|wiring|integrate|connect|mount|orchestrat\w+|assemble|entry ?point|(hook|plug)\b.*\b(up|in|into))\b|^integration\b/i;

/** A task that wires parts together, and shows no code to say which, waits for all earlier work. */
export const wiring: Signal = function* (subjects) {
  let from = 0;
  for (const subject of subjects) {
    if (!WIRES.test(subject.task.name) || showsCode(subject) || onlyTests(subject)) continue;
    for (const need of subjects.slice(from, subject.index)) {
      if (!onlyTests(need)) yield { subject, need, reason: 'wires up earlier work' };
    }
    from = subject.index;
  }
};

const CHECKPOINT =
  /^(verif(y|ication)|validate|checkpoint|gate|final\w*|run (all|the full|full)|full (regression|test|suite))\b/i;
// These count only late in a plan. Earlier, they usually describe the product: "Add manual
// retries".
const LATE_CHECK =
  /^(run|confirm|check|review)\b|\b(final|manual(ly)?|smoke|e2e|end[- ]to[- ]end|acceptance|self-review|verification|sanity|QA)\b|验证|验收|検証|最終/i;
const LATE_RELEASE =
  /^(release|publish|deploy|ship|push|commit|clean[ -]?up|wrap[ -]?up)\b|\b(bump|PR|pull request|CI|docker\w*|deployment)\b/i;
const DOCS =
  /\b(docs|documentation|ADRs?|readme|changelog|release notes|guide)\b|^document\b|文档|ドキュメント/i;
const LATE_DOCS = /\b(changeset|openapi|swagger|postman|polish)\b/i;

const TESTS = /\btest(s|ing)?\b|测试|テスト/i;

/** Limits how far back a closing test looks, which would be quadratic in a very long plan. */
const LONGEST_REACH = 50;

const isLate = ({ index }: Subject, total: number) => index >= Math.min(total - 2, total * 0.75);

/** In "Add the parser → verify: npm test", only the first part says what the task does. */
const workIn = ({ task }: Subject) => task.name.replace(/(→|->) *verify\b.*/i, '');

function closingRoleOf(subject: Subject, total: number) {
  const [name, late] = [workIn(subject), isLate(subject, total)];
  if (CHECKPOINT.test(name) || (late && LATE_CHECK.test(name))) return 'checks';
  if (late && LATE_RELEASE.test(name)) return 'wraps up';
  return DOCS.test(name) || (late && LATE_DOCS.test(name)) ? 'documents' : undefined;
}

/** Whether a task checks, documents or releases other work, and so must see that work as it lands. */
export const judgesOtherWork = (subject: Subject, total: number) =>
  closingRoleOf(subject, total) !== undefined || !subject.writes.some(isSource);

function roleOf(subject: Subject, total: number, links: Links) {
  const name = workIn(subject);
  const isAimed = subject.listsFiles && isLinked(subject, links) && !/integration/i.test(name);
  const tests = isLate(subject, total) && TESTS.test(name) && !isAimed;
  return closingRoleOf(subject, total) ?? (tests ? 'tests' : undefined);
}

/**
 * A check or a release waits for every earlier task and blocks every later one. Documentation and
 * closing tests wait for every earlier task except tests, and block nothing.
 */
export const wrapUp: Signal = function* (subjects, { links }) {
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
    if (checkpoint)
      yield {
        subject,
        need: checkpoint,
        reason: 'follows a checkpoint',
        isGuess: true,
      };
    if (holds) checkpoint = subject;
  }
};
