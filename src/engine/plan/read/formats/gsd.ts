import { diagnostic } from '../../../base/diagnostic';
import { slice, type Span, type Spanned } from '../../../base/text';
import type { FileEntry } from '../../plan';
import { namedPaths, readFileEntry } from '../files/file-entry';
import { couldBePath } from '../files/path-shape';
import type { Spend } from '../limits';
import type { Document } from '../markdown/document';
import { saysNoDependencies, saysNoFiles } from '../markdown/fields';
import { around, lineFrom, spaces, spanAt, spanOf, trimmed, within } from '../markdown/lines';
import { readTaskTitle } from '../markdown/task-heading';
import { commandIn } from '../task-kind';
import { plainText } from '../vocabulary';
import { noSpan, openSection, type Format, type Section } from './plan-format';
import { gsdTags, TASK_TAG } from './signs';

/** GSD: `<task type="auto">` with `<name>` and `<files>`. A checkpoint is for a person. */
export const gsd: Format = ({ document, spend }) => {
  const { source } = document;
  const tags = withHiddenTags(document, gsdTags(document));
  const sections = tags.map(({ start }, index) => {
    const limit = tags[index + 1]?.start ?? source.length;
    const close = /^[^]*<\/(?:task|feature)>/.exec(source.slice(start, limit))?.[0].length;
    return taskAt(document, { start, end: close ? start + close : limit }, index, spend);
  });
  const [first, last] = [sections[0], sections.at(-1)];
  if (!first || !last) return undefined;
  // `<execution_context>` and `<output>` are left out, since they tell one agent to run every task.
  const omit = (tag: string, span: Span) => around(span, elementIn(source, span, tag)?.outer);
  const before = omit('execution_context', { start: 0, end: first.body.start });
  const shared = [...before, ...omit('output', { start: last.body.end, end: source.length })];
  const diagnostics = otherPlans(source.slice(0, first.body.start));
  return { name: 'gsd', sections, frame: { shared }, diagnostics };
};

/**
 * Adds the task tags that an unclosed fence hides. Such a fence contains `</task>` before any
 * `<task>`, unlike an example.
 */
function withHiddenTags({ source, fences }: Document, tags: Span[]): Span[] {
  const hidden = (tags.length > 0 ? fences : []).flatMap((fence) => {
    const found = [...slice(source, fence).matchAll(/<\/task>|<task[\s>]/g)];
    if (found[0]?.[0] !== '</task>') return [];
    return found.flatMap(({ 0: tag, index }) =>
      tag === '</task>' ? [] : spanAt(fence.start + index, tag),
    );
  });
  return [...tags, ...hidden].sort((a, b) => a.start - b.start);
}

function elementIn(source: string, { start, end }: Span, tag: string) {
  const text = source.slice(start, end);
  const from = text.indexOf(`<${tag}>`);
  const to = from < 0 ? -1 : text.indexOf(`</${tag}>`, from);
  if (to < 0) return undefined;
  return {
    outer: { start: start + from, end: start + to + tag.length + 3 },
    inner: trimmed(source, { start: start + from + tag.length + 2, end: start + to }),
  };
}

function taskAt(document: Document, body: Span, index: number, spend: Spend): Section {
  const { source } = document;
  const tag = TASK_TAG.exec(slice(source, body))?.[0] ?? '';
  // The options of a decision have names too.
  const head = { ...body, end: elementIn(source, body, 'options')?.outer.start ?? body.end };
  const textOf = (...tags: string[]) =>
    tags
      .flatMap((each) => elementIn(source, head, each) ?? [])
      .map(({ inner }) => slice(source, inner))[0];
  const [written = ''] = (
    textOf('name', 'title') ??
    /\b(?:name|title)="([^"]*)"/.exec(tag)?.[1] ??
    textOf('decision', 'what-built', 'description', 'action') ??
    slice(source, body)
      .slice(tag.length)
      .replace(/^[\s#]+/, '')
  ).split('\n');
  const action = within(document.lines, elementIn(source, body, 'action')?.outer ?? noSpan(0));
  const list = elementIn(source, body, 'files');
  const at = body.start + tag.length;
  const alone = lineFrom(source, at).text === '';
  return openSection({
    id: String(index + 1),
    idSpan: noSpan(body.start),
    name: readTaskTitle(written, 0)?.name ?? plainText(written),
    heading: spanOf(lineFrom(source, body.start)),
    body,
    stated: {
      lines: within(document.lines, body),
      // The boxes in a checkpoint are what to look at, and GSD keeps no progress in a plan.
      steps: [],
      readsAsManual: /\btype=["']checkpoint/.test(tag),
      slot: { at, form: `\n  **{label}:** {value}${alone ? '' : '\n'}` },
      files: list ? filesIn(source, list.inner, spend) : namedPaths(action, spend),
      filesList: list?.outer,
      checks: automatedIn(source, body),
    },
  });
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** The commands in `<automated>`. GSD writes "MISSING" there if the test does not exist yet. */
function automatedIn(source: string, body: Span): Spanned<string>[] {
  const found = elementIn(source, body, 'automated');
  if (!found) return [];
  const written = slice(source, found.inner)
    .replace(/^<!\[CDATA\[|\]\]>$|^```\w*\s*\n|\n\s*```$| +(?=\n)/g, '')
    .replace(/&(\w+);/g, (whole, name: string) => ENTITIES[name] ?? whole);
  const own = { value: commandIn(written) ?? written.trim(), span: found.inner };
  const isNone = /^(?:missing\b|manual\b|$)/i.test(written) || saysNoDependencies(written);
  return [...(isNone ? [] : [own]), ...automatedIn(source, { ...body, start: found.outer.end })];
}

/** Reads a list separated by commas or lines. Every item is a path, unless it is a remark. */
function filesIn(source: string, span: Span, spend: Spend): FileEntry[] {
  const items = slice(source, span)
    .replace(/<\/?\w+(?: \w+="\w+")*>/g, spaces)
    .matchAll(/[^\s,-](?:\{[^{}\n]{0,500}\}|\([^()\n]{0,500}\)|[^,\n]){0,1000}/g);
  return [...items].flatMap(({ 0: item, index }) => {
    const [path, start] = [item.trim(), span.start + index];
    if (saysNoFiles(path)) return [];
    const isBare = /^[\w./@[\]()+$-]+$/.test(path) && !path.startsWith('(') && couldBePath(path);
    return isBare
      ? { path, action: 'write', span: spanAt(start, path) }
      : readFileEntry(item, start, undefined, spend);
  });
}

function otherPlans(preamble: string) {
  const match = /^depends_on:(?=\s*(?:\[\s*[^\s\]]|- |["'\w]))/m.exec(preamble);
  const message =
    'These are other plans, which a run of this one does not wait for. Run them first.';
  return match ? [diagnostic('outside-dependency', spanAt(match.index, match[0]), message)] : [];
}

/** The file whose presence tells GSD that a plan has run. */
export const summaryPathOf = (planPath: string) =>
  /PLAN\.md$/.test(planPath) ? planPath.replace(/PLAN\.md$/, 'SUMMARY.md') : undefined;
