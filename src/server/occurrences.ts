import { contains, entryOf, type Span, type Spanned } from '../engine/api/basics';
import {
  readYaml,
  resolveReference,
  spanAt,
  targetsListed,
  targetsOf,
  type ListKey,
  type Plan,
  type YamlPath,
} from '../engine/api/plans';

/** The names in a workstream's entry. Spans leave out quotes. */
interface WorkstreamNames extends Record<ListKey, Spanned<string>[]> {
  id: Spanned<string>;
  span: Span;
}

const LISTS = [['workstreams'], ['team'], ['team', 'workstreams']];

const readings = new WeakMap<Plan, WorkstreamNames[]>();

/**
 * Reads the workstreams from an Execution Mode block that may be incomplete. The engine's own
 * reader needs a valid block.
 */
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

/** A place where a task or a workstream is declared or referred to. */
export interface Occurrence {
  kind: 'task' | 'workstream';
  id: string;
  declares: boolean;
  span: Span;
  /** Absent where the id is not written out: in a reference by name, or inside a range. */
  idSpan: Span | undefined;
}

export function occurrencesIn(plan: Plan): Occurrence[] {
  const workstreams = writtenWorkstreams(plan);
  const references = plan.tasks.flatMap(({ annotations, landsWith }) =>
    [...annotations, ...(landsWith ? [landsWith] : [])].flatMap((each) => each.references),
  );
  return [
    ...targetsOf(plan).map(({ id, idSpan, heading }): Occurrence => {
      return { kind: 'task', id, declares: true, span: heading, idSpan };
    }),
    ...references.flatMap(({ span, idSpan, ...wanted }) =>
      resolveReference(plan, wanted).map(({ id }): Occurrence => {
        return { kind: 'task', id, declares: false, span, idSpan };
      }),
    ),
    ...plan.waveIds.flatMap((item) => listedIn(plan, item)),
    ...workstreams.flatMap(({ tasks }) => tasks).flatMap((item) => listedIn(plan, item)),
    ...workstreams.flatMap(({ id, blocked_by, blocks }) =>
      [id, ...blocked_by, ...blocks].map(({ value, span }, index): Occurrence => {
        return { kind: 'workstream', id: value, declares: index === 0, span, idSpan: span };
      }),
    ),
  ];
}

/** An item of a workstream's `tasks` may be `3`, `Task 3` or `1-3`. */
function listedIn(plan: Plan, { value, span }: Spanned<string>): Occurrence[] {
  const words = [...value.matchAll(/[^\s,]+/g), ...value.matchAll(/[^\s,–-]+/g)];
  return targetsListed(plan, value).map(({ id }) => {
    const word = words.find(([written]) => written === id);
    const idSpan = word && spanAt(span.start + word.index, id);
    return { kind: 'task', id, declares: false, span, idSpan };
  });
}

/** Returns the occurrence under the cursor, and every occurrence of the same task or workstream. */
export function occurrencesAt(
  plan: Plan,
  offset: number,
): { here?: Occurrence; all: Occurrence[] } {
  const every = occurrencesIn(plan);
  const around = every.filter(({ span }) => contains(span, offset));
  const here = around.findLast(({ idSpan }) => idSpan && contains(idSpan, offset)) ?? around[0];
  return { here, all: every.filter(({ kind, id }) => kind === here?.kind && id === here.id) };
}
