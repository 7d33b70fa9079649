import type { Span } from '../plan';
import { lineFrom, spanAt, type Line } from './source';

/** A task written as `- [ ] ID name`. */
export interface ChecklistItem {
  line: Line;
  id: string;
  idSpan: Span;
}

// Kiro marks an optional task with a star after its box.
const BOX = '^[ \\t]{0,40}[-*+][ \\t]{1,4}\\[[^\\]\\n]{0,2}\\](?:\\\\?\\*(?= ))?[ \\t]{1,4}';

/** `id` is a pattern whose one group is the id. */
export function findItems(prose: string, id: string, flags = ''): ChecklistItem[] {
  return [...prose.matchAll(new RegExp(BOX + id, `gm${flags}`))].map(
    ({ 0: whole, 1: id = '', index }) => {
      const line = lineFrom(prose, index);
      const idSpan = spanAt(index + whole.lastIndexOf(id), id);
      return { line, id, idSpan };
    },
  );
}
