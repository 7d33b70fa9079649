import type { InlayHint, InlayHintLabelPart, Range } from 'vscode-languageserver';
import { taskLabel } from '../../engine/api/basics';
import type { EdgeReason } from '../../engine/api/plans';
import { toLocation } from '../convert';
import type { OpenPlan } from '../open-files';

/** Plan order needs no hint, and a declared edge is written out already. */
const INFERRED: EdgeReason[] = ['creates', 'overlap', 'barrier'];
const MOST_SHOWN = 3;

export function inlayHints({ document, graph }: OpenPlan, range: Range): InlayHint[] {
  const headings = new Map(graph.tasks.map(({ id, heading }) => [id, heading]));
  return graph.tasks.flatMap(({ heading, needs, done }) => {
    const position = document.positionAt(heading.end);
    const inferred = needs.filter(({ reason }) => INFERRED.includes(reason));
    const inView = range.start.line <= position.line && position.line <= range.end.line;
    if (done || !inView || inferred.length === 0) return [];
    const label = inferred
      .slice(0, MOST_SHOWN)
      .flatMap(({ id, why }, index): InlayHintLabelPart[] => {
        const target = headings.get(id);
        return [
          { value: index === 0 ? 'after ' : ', ' },
          { value: taskLabel(id), tooltip: why, location: target && toLocation(document, target) },
        ];
      });
    if (inferred.length > MOST_SHOWN)
      label.push({ value: ` and ${inferred.length - MOST_SHOWN} more` });
    return { position, label, paddingLeft: true };
  });
}
