import type { Location } from 'vscode-languageserver';
import { toLocation } from '../convert';
import { occurrencesAt } from '../occurrences';
import type { OpenPlan } from '../open-files';

export function definition(open: OpenPlan, offset: number): Location[] {
  return occurrencesAt(open.plan, offset)
    .all.filter(({ declares }) => declares)
    .map(({ idSpan, span }) => toLocation(open.document, idSpan ?? span));
}
