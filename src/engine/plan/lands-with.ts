// A task that cannot pass `verify` alone, such as a test that is written to fail, lands together
// with a later task. The plan names that task, or else it is worked out from the task's wording.
import { posix } from 'node:path';
import { diagnostic, type Diagnostic } from '../base/diagnostic';
import { slice, type Span } from '../base/text';
import { checkAnnotation } from './graph/declared';
import { isPending, needsIn, type GraphTask, type Link, type TaskNode } from './graph/graph';
import { isManual } from './graph/graph-task';
import { ancestryOf, needsFirst } from './graph/order';
import { isTestFile } from './infer/mentioned-paths';
import type { Plan } from './plan';
import { readDocument } from './read/markdown/document';
import { SPECKIT_ID, TASK_ID } from './read/markdown/task-heading';
import { REFERENCE_WORD } from './read/references/reference-items';
import { leavesOf } from './read/references/targets';
import { readsAsCheck } from './read/task-kind';
import { plainText } from './read/vocabulary';

type Partners = Map<TaskNode, NonNullable<GraphTask['landsWith']>>;

/** Resolves the `lands_with` lines. The later task also waits for the one that names it. */
export function declaredPartners(plan: Plan, nodes: TaskNode[]) {
  const byId = new Map(nodes.map((node) => [node.task.id, node]));
  const [links, diagnostics] = [[] as Link[], [] as Diagnostic[]];
  const landsWith: Partners = new Map();
  for (const node of nodes.filter(isPending)) {
    const line = node.task.landsWith;
    if (!line) continue;
    const checked = checkAnnotation(plan, node.task.id, line);
    diagnostics.push(...checked.diagnostics);
    // A group lands as a whole, so only the last of several tasks matters.
    const [last] = checked.targets
      .flatMap(({ target }) => leavesOf(target).flatMap((id) => byId.get(id) ?? []))
      .sort((a, b) => b.index - a.index);
    if (last && last.index <= node.index) {
      const message = `${node.label} can land only with a task that is written after it. Put lands_with on the earlier task, and name the later one.`;
      diagnostics.push(diagnostic('lands-with-order', line.value, message));
    } else if (last && isPending(last)) {
      const why = `${node.label} lands with ${last.label}`;
      const remove = () => [{ span: line.value, text: 'none' }];
      links.push({ from: last, need: node, reason: 'declared', why, span: line.value, remove });
      landsWith.set(node, { id: last.task.id, why: 'the plan says so' });
    }
  }
  return { links, landsWith, diagnostics };
}

const SUBJECT = String.raw`(?:tests?|specs?|they|it|them)`;
/**
 * Matches wording that says the test itself must fail. It excludes "Login must fail" and "the test
 * must fail if…", which describe behaviour.
 */
const MUST_FAIL = new RegExp(
  `(?:${[
    String.raw`\b(?:write|add|create)s?\b(?: [\w-]+){0,3} failing(?: [\w-]+){0,3} (?:tests?|specs?)\b`,
    String.raw`\b${SUBJECT}\b[^.\n]{0,30}\b(?:must|should|will|expected to) (?:all |initially |still )?fail\b`,
    String.raw`\b(?:ensure|verify|confirm|make sure|watch|see)(?: that)?(?: the| these| all)? ${SUBJECT} fails?\b`,
    String.raw`\bexpected\W{1,6}fail\b`,
    String.raw`[(\[](?:tdd[ -])?red(?: phase)?[)\]]|\bred phase\b|^\W*red *[:—–-] |\(must fail\b`,
  ].join('|')})(?! +(?:if|when|on|for|unless|gracefully|fast|closed|open|loudly)\\b)`,
  'i',
);
const PASSES = /\bpass(?:es|ing)?\b|\bgreen\b/i;
/** A sentence about passing that is about a later task, or about other tests. */
const NOT_YET =
  /\btask \d|\bT\d{3}|\b(?:later|next|once|after|until|will|yet|not|existing|other)\b/i;
const IMPLEMENTS =
  /(?:^\W*(?:step \d+\W*)?|\b(?:and|then) )(?:implement|fix|write (?:the )?(?:minimal )?(?:implementation|code))/i;
const LATER_TASK = new RegExp(`(?:${REFERENCE_WORD}(${TASK_ID})|(${SPECKIT_ID}))`, 'gi');

/** The sentences in which a task says that it ends with a failing test. Empty if it does not. */
function saysItFails({ text }: Plan, { task, writes }: TaskNode): string[] {
  const linesAt = (span: Span) => {
    const written = slice(text, span);
    return /fail|\bred\b/i.test(written)
      ? readDocument(written).lines.map((line) => plainText(line.text))
      : [];
  };
  // Without a Files list, the paths after the first are often those that the test reads.
  const paths = (task.filesList ? writes : writes.slice(0, 1)).map(({ path }) => path);
  const onlyTests = paths.length > 0 ? paths.every(isTestFile) : /\btests?\b/i.test(task.name);
  // A task that also writes source files is trusted only if its name says so: it may add stubs.
  if (!onlyTests && !MUST_FAIL.test(task.name)) return [];
  const own = [task.name, ...linesAt(task.body).slice(1)];
  const first = own.findIndex((line) => MUST_FAIL.test(line));
  const isFixed = (line: string) =>
    (PASSES.test(line) || IMPLEMENTS.test(line)) && !NOT_YET.test(line);
  if (own.slice(Math.max(0, first)).some(isFixed)) return [];
  if (first >= 0) return own.filter((line) => MUST_FAIL.test(line));
  // Spec Kit says that tests must fail once, above the tests of a phase, so the task's context is
  // searched too. The plan's preamble is not, since it is about no particular task.
  return task.context.flatMap(linesAt).filter((line) => MUST_FAIL.test(line));
}

/** Pairs each task whose test must fail with the later task that makes it pass. */
export function defaultPartners(plan: Plan, nodes: TaskNode[], links: Link[]): Partners {
  const open = nodes.filter((node) => isPending(node) && !isManual(node.task));
  const failing = new Map(open.map((node) => [node, saysItFails(plan, node)]));
  const red = open.filter((node) => failing.get(node)?.length);
  const others = open.filter((node) => !failing.get(node)?.length);
  const partners: Partners = new Map();
  if (red.length === 0) return partners;
  const needsOf = needsIn(links);
  const ancestry = ancestryOf(needsFirst(nodes, needsOf), needsOf);
  for (const node of red.filter(({ task }) => !task.landsWith)) {
    const later = others.filter(
      (other) => other.index > node.index && !ancestry.follows(node, other),
    );
    const named = [...(failing.get(node) ?? []).join('\n').matchAll(LATER_TASK)].map(
      (m) => m[1] ?? m[2],
    );
    const partner =
      later.findLast(({ task }) => named.includes(task.id)) ??
      implementerAmong(
        plan,
        node,
        later.filter((other) => ancestry.follows(other, node)),
      );
    if (partner) partners.set(node, { id: partner.task.id, why: 'its test is written to fail' });
  }
  return partners;
}

/**
 * Picks the dependent that makes a failing test pass, ignoring those that only write tests or run
 * checks. One whose text says so is preferred. Otherwise, if the first dependent is in a new phase,
 * this picks the last one in that phase. Failing that, it picks one whose name mentions passing, or
 * the first.
 */
function implementerAmong({ text }: Plan, red: TaskNode, dependents: TaskNode[]) {
  const builders = dependents.filter(
    ({ task, writes }) =>
      !readsAsCheck(task) && (writes.length === 0 || !writes.every(({ path }) => isTestFile(path))),
  );
  const tests = red.writes.map(({ path }) => posix.basename(path));
  const saysSo = ({ task }: TaskNode) => {
    const body = slice(text, task.body);
    return PASSES.test(body) && tests.some((name) => body.includes(name));
  };
  const [first] = builders;
  const shared = new Set(red.task.context.map(({ start }) => start));
  const phase = first?.task.context.find(({ start }) => !shared.has(start));
  const inPhase = builders.filter(({ task }) =>
    task.context.some(({ start }) => start === phase?.start),
  );
  const candidates = inPhase.length > 0 ? inPhase : builders.slice(0, NEARBY);
  return (
    candidates.find(saysSo) ??
    inPhase.at(-1) ??
    candidates.find(({ task }) => PASSES.test(task.name)) ??
    first
  );
}

/** How many dependents are searched for one that makes the test pass. */
const NEARBY = 10;
