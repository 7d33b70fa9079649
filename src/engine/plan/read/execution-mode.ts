import type { ExecutionModeSection, Span } from '../plan';
import type { Document } from './document';
import type { Fence } from './fences';
import { lineEnd, lineFrom, lineStart, linesIn, spanOf, trimmed, within } from './source';
import { EXECUTION_MODE_TITLES } from './vocabulary';
import { anyOf } from './words';

const HEADING = new RegExp(
  `^ {0,3}#{1,6}[ \\t][^\\p{L}\\n]{0,12}${anyOf(EXECUTION_MODE_TITLES)}[*_: \\t#]{0,20}(?:\\([^\\n]{0,60})?$`,
  'gimu',
);
const KEY = /^[ \t]{0,8}(?:mode|team|workstreams|pr_strategy)[ \t]{0,8}:/im;

/** A section under that heading with none of the keys is prose about something else. */
export function findExecutionMode(document: Document): ExecutionModeSection | undefined {
  const { source, prose, fences } = document;
  let searched = 0;
  for (const { index } of source.matchAll(HEADING)) {
    if (index < searched) continue;
    const heading = spanOf(lineFrom(source, index));
    const hidden = prose[heading.start] !== '#';
    const fence = hidden ? within(fences, { start: searched, end: index }).at(-1) : undefined;
    const rest = {
      start: heading.end,
      end: hidden ? Math.max(heading.end, fence?.end ?? 0) : nextHeading(prose, heading.end),
    };
    searched = rest.end;
    const section = hidden
      ? fence && insideFence(source, heading, fence)
      : underHeading(document, heading, rest);
    if (section) return section;
  }
  return undefined;
}

function nextHeading(prose: string, from: number): number {
  const pattern = /^ {0,3}#{2,6}[ \t]/gm;
  pattern.lastIndex = from;
  return pattern.exec(prose)?.index ?? prose.length;
}

function contentOf(source: string, fence: Fence, after = fence.open.end): Span {
  const end = fence.close ? lineStart(source, fence.close.start) : fence.end;
  return { start: Math.min(lineEnd(source, after) + 1, end), end };
}

const hasKey = (source: string, { start, end }: Span) => KEY.test(source.slice(start, end));

/** Only where the heading opens the fence and YAML follows it: anything more is an example. */
function insideFence(
  source: string,
  heading: Span,
  fence: Fence,
): ExecutionModeSection | undefined {
  if (fence.end < heading.end || trimmed(source, contentOf(source, fence)).start !== heading.start)
    return undefined;
  const yaml = contentOf(source, fence, heading.end);
  const isExample = /^\s{0,8}(?:```|~~~)/m.test(source.slice(yaml.start, yaml.end));
  return hasKey(source, yaml) && !isExample ? { heading, span: spanOf(fence), yaml } : undefined;
}

function underHeading(
  { source, prose, fences }: Document,
  heading: Span,
  rest: Span,
): ExecutionModeSection | undefined {
  const inside = within(fences, rest);
  const fence =
    inside.find((each) => hasKey(source, contentOf(source, each))) ??
    (hasKey(prose, rest) ? undefined : inside.find(({ open }) => /^ya?ml/i.test(open.info)));
  if (fence)
    return {
      heading,
      span: { start: heading.start, end: fence.end },
      yaml: contentOf(source, fence),
    };

  const lines = linesIn(prose, rest);
  const first = lines.findIndex(({ text }) => KEY.test(text));
  if (first < 0) return undefined;
  const stop = lines.findIndex(
    ({ text, indent }, index) =>
      index > first && indent === 0 && !/^(?:[a-z_-]+:|- |#|[\]}])/.test(text),
  );
  const yaml = {
    start: lineStart(prose, lines[first]?.start ?? 0),
    end: lines.at(stop < 0 ? -1 : stop - 1)?.end ?? rest.end,
  };
  return { heading, span: { start: heading.start, end: yaml.end }, yaml };
}
