import type { Span } from '../../../base/text';
import { spanAt, type Line } from '../markdown/lines';

/** A task written as `- [ ] ID name`. */
export interface ChecklistItem {
  line: Line;
  id: string;
  idSpan: Span;
  /** It is work in itself, and no group of the items numbered under it. */
  standsAlone?: boolean;
}

// Kiro marks an optional task with a star after its box.
const BOX = '^[-*+] {1,4}\\[[^\\]]{0,2}\\](?:\\\\?\\*(?= ))? {1,4}';

/** `id` is a pattern whose one group is the id. */
export function itemFinder(id: string, flags = '', lead = BOX): (lines: Line[]) => ChecklistItem[] {
  const pattern = new RegExp(lead + id, flags);
  return (lines) => {
    const items: ChecklistItem[] = [];
    for (const line of lines) {
      const match = pattern.exec(line.text);
      if (match?.[1])
        items.push({
          line,
          id: match[1],
          idSpan: spanAt(line.start + match[0].lastIndexOf(match[1]), match[1]),
        });
    }
    return items;
  };
}
