import type { Location } from 'vscode-languageserver';
import { uniqueBy } from '../../engine/base/collections';
import { toLocation } from '../convert';
import { occurrencesAt } from '../occurrences';
import type { OpenPlan } from '../open-files';

export function references(open: OpenPlan, offset: number, withDeclaration: boolean): Location[] {
  const spans = occurrencesAt(open.plan, offset)
    .all.filter(({ declares }) => withDeclaration || !declares)
    .map(({ idSpan, span }) => idSpan ?? span);
  return uniqueBy(spans, ({ start }) => start).map((span) => toLocation(open.document, span));
}
