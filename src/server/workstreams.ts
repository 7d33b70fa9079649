import { entryOf, type Span, type Spanned } from '../engine/api/basics';
import { readYaml, type ListKey, type Plan, type YamlPath } from '../engine/api/plans';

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
