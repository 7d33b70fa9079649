import { entryOf } from '../engine/base/collections';
import type { Span, Spanned } from '../engine/base/text';
import type { YamlPath } from '../engine/base/yaml/schema';
import { readYaml } from '../engine/base/yaml/source';
import type { Plan } from '../engine/plan/plan';
import type { ListKey } from '../engine/plan/team/block';

/** The names in a workstream's entry. Spans leave out quotes. */
interface WorkstreamNames extends Record<ListKey, Spanned<string>[]> {
  id: Spanned<string>;
  span: Span;
}

const LISTS = [['workstreams'], ['team'], ['team', 'workstreams']];

const readings = new WeakMap<Plan, WorkstreamNames[]>();

/** Reads the workstreams of a block that may be half typed. The engine reads only a valid one. */
export const writtenWorkstreams = (plan: Plan) => entryOf(readings, plan, () => read(plan));

function read({ text, executionModeSection }: Plan): WorkstreamNames[] {
  if (!executionModeSection) return [];
  const { itemsAt, spanOf, writtenAt } = readYaml(text, executionModeSection.yaml);
  const scalarAt = (path: YamlPath): Spanned<string>[] => {
    const [value, { start, end }] = [writtenAt(path), spanOf(path)];
    const quote = /['"]/.test(text.charAt(start)) ? 1 : 0;
    return value ? [{ value, span: { start: start + quote, end: end - quote } }] : [];
  };
  return LISTS.flatMap(itemsAt).flatMap((path) => {
    const list = (key: ListKey) => [[...path, key], ...itemsAt([...path, key])].flatMap(scalarAt);
    const [id] = [...scalarAt([...path, 'id']), ...scalarAt([...path, 'name'])];
    if (!id) return [];
    return {
      id,
      span: spanOf(path),
      scope: list('scope'),
      blocked_by: list('blocked_by'),
      blocks: list('blocks'),
      tasks: list('tasks'),
    };
  });
}
