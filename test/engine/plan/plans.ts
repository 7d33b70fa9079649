import assert from 'node:assert/strict';
import { isError } from '../../../src/engine/base/diagnostic';
import { applyEdits, slice } from '../../../src/engine/base/text';
import { checkPlan } from '../../../src/engine/plan/check';
import { parseConfig } from '../../../src/engine/plan/config/parse-config';

/** A task's section. A line such as `Create a.ts` becomes a Files bullet; `> 1, 2` an annotation. */
export function task(heading, ...lines) {
  const isFile = (line) => /^(Create|Modify|Test|Delete|Read) /.test(line);
  const files = lines.filter(isFile).map((line) => line.replace(/^(\w+) (.*)/, '- $1: `$2`'));
  const rest = lines.filter((line) => !isFile(line));
  return [
    `### Task ${String(heading).includes(':') ? heading : `${heading}: Part ${heading}`}`,
    ...(files.length > 0 ? [['**Files:**', ...files].join('\n')] : []),
    ...rest.map((line) => line.replace(/^> /, '**depends_on:** ')),
  ].join('\n\n');
}

export const DONE = '- [x] **Step 1: Do it**';

export const plan = (...sections) => `# A plan\n\n${sections.join('\n\n')}\n`;

export const block = (...lines) => `## Execution Mode\n\n\`\`\`yaml\n${lines.join('\n')}\n\`\`\``;

/** Each workstream is its id, then its other keys as lines. */
export const team = (...workstreams) =>
  block(
    'mode: team',
    'workstreams:',
    ...workstreams.map((lines) => `  - id: ${lines.join('\n    ')}`),
  );

/** `disk` lists the repository's files, and `texts` says what some hold. Without either, the plan is outside a repository. */
export function contextOf({
  config = '',
  texts = undefined,
  disk = texts && Object.keys(texts),
} = {}) {
  const parsed = parseConfig(config);
  assert.deepEqual(parsed.diagnostics, []);
  const files = disk && {
    root: '/home/me/app',
    exists: (path) => disk.some((file) => `${file}/`.startsWith(path.replace(/\/?$/, '/'))),
    read: (path) => (texts?.[path] === undefined ? undefined : { text: texts[path] }),
    list(folder) {
      const prefix = folder.replace(/([^/])$/, '$1/');
      const inside = disk.filter((file) => file.startsWith(prefix));
      return [...new Set(inside.map((file) => /^[^/]*\/?/.exec(file.slice(prefix.length))[0]))];
    },
  };
  return { config: parsed.config, planPath: 'plans/a.md', files };
}

const INFERRED = ['sequential-plan', 'mostly-unannotated', 'hidden-dependency'];

export function check(text, options) {
  const { graph, diagnostics: all } = checkPlan(text, contextOf(options));
  const diagnostics = all.filter(({ code }) => !INFERRED.includes(code));
  return {
    graph,
    diagnostics,
    /** Each diagnostic as its code and the text that it marks. */
    marks: diagnostics.map(({ code, span }) => `${code} ${slice(text, span)}`),
    errors: diagnostics.filter(isError).map(({ message }) => message),
    edges: graph.tasks.flatMap(({ id, needs }) => needs.map((e) => `${id}>${e.id} ${e.reason}`)),
  };
}

/** The text after the fix of the first `code` whose title matches. */
export function fixed(text, code, title = /./, options = {}) {
  const fixes = check(text, options)
    .diagnostics.find((found) => found.code === code)
    .fixes();
  const fix = fixes.find((each) => title.test(each.title));
  assert.ok(fix, `No fix matches ${title} among: ${fixes.map((each) => each.title).join('; ')}`);
  return applyEdits(text, fix.edits);
}
