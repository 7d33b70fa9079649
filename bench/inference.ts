import { posix } from 'node:path';
import { entryOf } from '../src/engine/base/collections';
import { analyzePlan } from '../src/engine/plan/analyze';
import { parseConfig } from '../src/engine/plan/config/parse-config';
import { draftOf } from '../src/engine/plan/drafts/extract';
import type { RepositoryFiles } from '../src/engine/plan/graph/graph';
import { ancestryOf } from '../src/engine/plan/graph/order';
import { annotatePlan } from '../src/engine/plan/infer/annotate';
import { subjectsOf } from '../src/engine/plan/infer/evidence';
import { parsePlan } from '../src/engine/plan/parse';
import { median } from './figures';
import { realNeedsIn, significantLines, type History } from './history';

const CONFIGS = { default: '', 'repair and verify': 'planloom: { repair: true, verify: x }' };

const percent = (share: number) => `${(share * 100).toFixed(0)}%`;

/** The repository as it was when the plan began. */
function filesOf({ git, base }: History): RepositoryFiles {
  const paths = new Set(git('ls-tree', '-rz', '--name-only', base).split('\0'));
  const folders = new Set([...paths].map((path) => posix.dirname(path)));
  const read = new Map<string, { text: string }>();
  return {
    root: '/repository',
    exists: (path) => paths.has(path) || folders.has(path),
    list: () => [],
    read: (path) =>
      paths.has(path)
        ? entryOf(read, path, () => ({ text: git('show', `${base}:${path}`) }))
        : undefined,
  };
}

/** Over all pairs of tasks: those that annotating orders, those that had to be, and both. */
function edgesIn(history: History, files: RepositoryFiles, settings: string) {
  const context = { config: parseConfig(settings).config, files };
  const { graph } = analyzePlan(parsePlan(annotatePlan(history.text(), context).text), context);
  const needs = new Map(graph.tasks.map((task) => [task.id, task.needs.map(({ id }) => id)]));
  const ancestry = ancestryOf(graph.tiers.flat(), (id) => needs.get(id) ?? []);
  const real = realNeedsIn(history);
  return [...real].flatMap(([id, own]) =>
    [...real.keys()].map((other) => ({
      ordered: ancestry.follows(id, other),
      real: own.includes(other),
    })),
  );
}

const shareOf = (found: boolean[]) => found.filter(Boolean).length / Math.max(1, found.length);

/**
 * For each task that added code: how many of its draft's lines are in the real commit, and how many
 * of the lines that it really added are in its draft.
 */
function draftsIn(history: History, files: RepositoryFiles) {
  const plan = parsePlan(history.text());
  const written = new Map<string, string>();
  const read = (path: string) => written.get(path) ?? files.read(path)?.text ?? null;
  return subjectsOf(plan, { config: parseConfig('').config, files }).flatMap((subject) => {
    const draft = draftOf(subject, plan, read);
    for (const [path, text] of draft?.files ?? []) written.set(path, text);
    const task = history.tasks.find(({ id }) => id === subject.task.id);
    const added = task ? history.workOf(task).added : {};
    const held = Object.entries(added).flatMap(([path, lines]) => {
      const drafted = new Set(significantLines(read(path) ?? ''));
      return lines.map((line) => drafted.has(line));
    });
    if (held.length === 0) return [];
    const kind = draft?.edits.every((edit) => edit.kind === 'file') ? 'whole files' : 'edits';
    const right = (draft?.edits ?? []).flatMap(({ path, text }) => {
      const real = new Set(
        path in added ? significantLines(history.git('show', `${task.to}:${path}`)) : [],
      );
      return significantLines(text).map((line) => real.has(line));
    });
    return { kind: draft ? kind : undefined, complete: shareOf(held), right: shareOf(right) };
  });
}

/** Prints how inferred dependencies and drafts compare with what really happened. */
export function benchInference(histories: History[]): void {
  const opened = histories.map((history) => [history, filesOf(history)] as const);
  const edges = Object.entries(CONFIGS).map(([name, settings]) => {
    const pairs = opened.flatMap(([history, files]) => edgesIn(history, files, settings));
    const [ordered, real] = [pairs.filter((p) => p.ordered), pairs.filter((p) => p.real)];
    const both = ordered.filter((pair) => pair.real).length;
    const row = { 'real pairs': real.length, kept: percent(both / real.length) };
    return [
      name,
      { ...row, 'ordered pairs': ordered.length, needed: percent(both / ordered.length) },
    ];
  });
  console.table(Object.fromEntries(edges));

  const tasks = opened.flatMap(([history, files]) => draftsIn(history, files));
  console.log(`${tasks.length} tasks added code.`);
  const drafts = ['whole files', 'edits'].map((kind) => {
    const own = tasks.filter((task) => task.kind === kind);
    const summary = (shares: number[]) =>
      `median ${percent(median(shares))}, ${shares.filter((share) => share >= 0.9).length} at 90% or more`;
    const [right, complete] = [own.map((task) => task.right), own.map((task) => task.complete)];
    return [kind, { drafts: own.length, right: summary(right), complete: summary(complete) }];
  });
  console.table(Object.fromEntries(drafts));
}
