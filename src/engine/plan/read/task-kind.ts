import { parseJson } from '../../base/json';
import { contains, slice, type Spanned } from '../../base/text';
import type { Step, Task } from '../plan';
import { looksLikePath } from './files/path-shape';
import type { Document } from './markdown/document';
import { BULLET, fieldsOf, saysNoDependencies } from './markdown/fields';
import { spanAt, within, type Line } from './markdown/lines';
import { plainText } from './vocabulary';

// Detects manual tasks and check-only tasks. When in doubt, a task is an ordinary one, since
// products have features called "Manual review queue" and "Validate the form".

/** The name in `**agent:** NAME`. A sentence after that label names no agent. */
export function agentIn(lines: Line[]): Spanned<string> | undefined {
  for (const line of lines) {
    const field = fieldsOf(line).find(({ label }) => label === 'agent');
    const match = field && /^([`@"]{0,2})(\w[\w.:-]*?)[`"]?\.?(?: +[(—–-].*)?$/.exec(field.value);
    if (!match || !/^(?:\*\*|agent: )/.test(line.text.slice(field.start - line.start))) continue;
    const [, lead = '', value = ''] = match;
    return { value, span: spanAt(field.valueStart + lead.length, value) };
  }
  return undefined;
}

/** The command in text that is only a code span, perhaps with a remark in parentheses. */
export const commandIn = (text: string) =>
  /^(`+)((?:(?!\1).)+)\1\.?(?: +\([^`]*\))?$/.exec(text)?.[2]?.trim();

/** The `**check:**` lines. In a Files list, "Check" is a verb and names a file to read. */
export function checksIn({ text }: Document, lines: Line[], { filesList, slot }: Partial<Task>) {
  const fields = lines.filter((line) => /check/i.test(line.text)).flatMap(fieldsOf);
  return fields.flatMap(({ label, value, start, valueStart }) => {
    if (label !== 'check' || !text.startsWith('**', start) || saysNoDependencies(value)) return [];
    const span = spanAt(valueStart, value);
    const written = slot?.quoted ? parseJson(`"${slice(text, span)}"`) : value;
    const command = commandIn(typeof written === 'string' ? written : '') ?? '';
    const isFile =
      filesList && contains(filesList, start) && (command === '' || looksLikePath(command));
    return isFile ? [] : { value: command, span: value ? span : { start, end: valueStart } };
  });
}

const LEAD = '^[^\\p{L}(\\[]{0,12}(?:(?:phase|step) [\\d.]+\\W+)?';
/** What may follow the noun that is a name's subject: "Manual test on a phone", not "… test mode". */
const SUBJECT_ENDS =
  '(?: (?:checklist|pass|steps?|session|run|gate|tasks))?(?= *$| *[^\\p{L}\\s-]| +(?:-|(?:of|on|in|with|for|against|and|by|across|that|via|using|before|after|following|required|needed)\\b))';
const CHECKING =
  '(?:verification|validation|test(?:s|ing)?|checks?|qa|review|acceptance|sign-?off|approval|walk-?through|checkpoint|inspection)';
const CHECK_VERB =
  '(?:verify|validate|test|check|confirm|review|inspect|run|perform|do|smoke.test)';

const pattern = (...forms: string[]) => new RegExp(forms.join('|'), 'iu');

const MANUAL_NAME = pattern(
  `${LEAD}(?:(?:final|optional|run|perform|do|a|full) ){0,3}(?:manual|human)(?: (?!and |or )[\\w/-]+){0,2} (?:${CHECKING}|session)${SUBJECT_ENDS}`,
  `${LEAD}(?:manually ${CHECK_VERB}\\b|(?:manual|human)(?: steps?| actions?| tasks?)?(?: *[:：]|$)|user acceptance test|conductor\\W+user manual)`,
  `${LEAD}${CHECK_VERB} (?:(?! and |[(,]).)*\\b(?:manually|by hand)(?= *$| *[(.:]| (?:on|in|with) )`,
  `[(\\[](?:\\w+ - )?(?:requires? (?:a )?)?(?:(?:manual|human)(?: (?:${CHECKING}|step|action|task|only))?|user (?:action|testing))(?: required)?[)\\]]`,
  `${LEAD}(?:手动|手動|人工|수동 ?)(?:功能|で|の|動作)?(?:测试|測試|验证|驗證|验收|检查|テスト|確認|検証|테스트|검증)(?!\\p{L})`,
  `${LEAD}(?:ручн\\p{L}+ (?:провер|тест)|(?:verificación|pruebas?|verificação|testes?) manua)`,
);

const SAYS_HUMAN =
  /\b(?:this|it)(?: task| step)? (?:must be|has to be|can only be) (?:done|performed|run|carried out) (?:manually|by hand|by (?:a|the) (?:human|person|user))|\b(?:a human|a person) (?:must|has to) (?:do|perform|run|carry out) (?:this|it)\b|\bthis(?: task| step)? (?:requires a human|is a manual (?:step|task))|\bhuman action required\b|必须人工执行/i;

/** A quick filter that spares most text the long patterns, which are slow even to compile. */
const MENTIONS_PERSON = /manua|human|person|user|hand|[手人수]|ручн/i;

const isManualName = (text: string) => MENTIONS_PERSON.test(text) && MANUAL_NAME.test(text);

const BUILDS = /^\W*(?:add|create|write|implement|build|update|document|fix|refactor|remove)\b/i;

/** A Files list that names source code shows work for an agent, whatever the task is called. */
const listsCode = ({ files, filesList }: Task) =>
  filesList !== undefined &&
  files.some(({ action, path }) => action !== 'read' && !/\.(?:md|txt)$/i.test(path));

/** `headings` are those of its phase and groups: all under "Manual testing" is manual. */
export function readsAsManual(task: Task, lines: Line[], headings: string[]): boolean {
  if (listsCode(task)) return false;
  if (isManualName(task.name)) return !BUILDS.test(task.name);
  if (BUILDS.test(task.name)) return false;
  const isPlainly = (heading: string) => isManualName(heading) && !/ and |&/.test(heading);
  return headings.some(isPlainly) || lines.some(({ text }) => SAYS_HUMAN.test(text));
}

/** Marks the steps for a person: those that say so, and those under a label such as "Manual checks". */
export function withManualSteps(steps: Step[], lines: Line[]): Step[] {
  const manual = new Set<Step>();
  const boxes = steps.map((step) => ({ ...step.box, step }));
  let isUnderLabel = false;
  for (const line of steps.length > 1 ? lines.slice(1) : []) {
    const [step] = within(boxes, line);
    const isLabel = !step && /^#|^\*\*.*\*\*:?$|:$/.test(line.text);
    if (!step && !isLabel) continue;
    const says =
      MENTIONS_PERSON.test(line.text) && isManualStep(plainText(line.text.replace(BULLET, '')));
    if (isLabel) isUnderLabel = says;
    else if (step && (says || isUnderLabel)) manual.add(step.step);
  }
  if (manual.size === steps.length) return steps;
  return steps.map((step) => (manual.has(step) ? { ...step, manual: true } : step));
}

const isManualStep = (text: string) =>
  (MANUAL_NAME.test(text) || SAYS_HUMAN.test(text)) &&
  !BUILDS.test(text.replace(/^step [\d.]+/i, ''));

const TOOLING =
  '(?:tests?|suites?|lint(?:er|ing)?|type-? ?check\\w*|build|checks?|validation|verification|quickstart|coverage|benchmarks?|pytest|clippy|ci)';

const CHECK_NAME = pattern(
  `${LEAD}(?:(?:final|full|manual|end-to-end|e2e|integration|build|regression) ){0,3}(?:checkpoint|verification|validation|checks?|regression|smoke.test|sanity check)${SUBJECT_ENDS}`,
  `${LEAD}(?:verify|confirm|lint|type-? ?check|check (?:that|for|all))\\b(?! and )`,
  `${LEAD}(?:(?:re-?)?run|execute|validate|ensure|make sure|check)\\b.{0,60}\\b${TOOLING}\\b`,
  `${LEAD}(?:检查点|チェックポイント|체크포인트|(?:最终|最終|编译)?(?:验证|検証|確認)|运行.{0,12}测试)`,
);

export const readsAsCheck = ({ name, files }: Task) =>
  CHECK_NAME.test(name) && !files.some(({ action }) => action === 'create');

const QUOTED = `"(?:[^"\\\\]|\\\\[^]){1,4000}"|'[^']{1,4000}'`;
const COMMIT = new RegExp(
  `\\bgit commit(?: +-[-\\w]+){0,6}?((?: +(?:-[a-z]{0,3}m|--message)[ =]*(?:${QUOTED}))+)`,
  'g',
);
const HERE_DOCUMENT = /\bgit commit [^\n]{0,80}<<-? ?['"]?(\w+)['"]?\n([^]{1,4000}?)\n[ \t]*\1\b/g;

/** The message of the last `git commit` in a task's text, unless a shell would have to expand it. */
export function commitMessageIn(body: string): string | undefined {
  if (!body.includes('git commit')) return undefined;
  const text = body.replace(/\r\n?/g, '\n');
  const quoted = [...text.matchAll(COMMIT)].flatMap(({ 1: flags = '', index }) => {
    const parts: string[] = flags.match(new RegExp(QUOTED, 'g')) ?? [];
    const expands = parts.some((part) => /^".*?(?<!\\)\$[({A-Za-z_]/s.test(part));
    return expands ? [] : { index, message: parts.map(unquote).join('\n\n') };
  });
  const here = [...text.matchAll(HERE_DOCUMENT)].map(({ 2: lines = '', index }) => {
    const indentation = /^[ \t]*/.exec(lines)?.[0] ?? '';
    return { index, message: lines.replaceAll(`\n${indentation}`, '\n') };
  });
  const [last] = [...quoted, ...here].sort((a, b) => b.index - a.index);
  return last && /\p{L}/u.test(last.message) ? last.message.trim() : undefined;
}

const unquote = (part: string) =>
  part.startsWith('"') ? part.slice(1, -1).replace(/\\(["\\$`])/g, '$1') : part.slice(1, -1);
