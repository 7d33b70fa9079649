import { BULLET, fieldsOf } from './fields';
import { isAdjacent, LONGEST_LINE, type Line } from './lines';

const UNFINISHED = /(?:[,，、+→]|->| and|\([^()]*)$/;

/** Joins the lines of a hard-wrapped sentence. */
export function unwrap(prose: string, lines: Line[]): Line[] {
  const joined: Line[] = [];
  for (const line of lines) {
    const above = joined.at(-1);
    if (above && continues(prose, above, line)) {
      const text = prose.slice(above.start, line.end).replaceAll('\n', ' ');
      joined[joined.length - 1] = { ...above, end: line.end, text, fields: undefined };
    } else {
      joined.push(line);
    }
  }
  return joined;
}

function continues(prose: string, above: Line, line: Line): boolean {
  if (
    BULLET.test(line.text) ||
    line.end - above.start > LONGEST_LINE ||
    !isAdjacent(prose, above, line)
  )
    return false;
  if (!(line.indent > above.indent && BULLET.test(above.text)) && !UNFINISHED.test(above.text))
    return false;
  if (above.text.startsWith('#') || /^[#|]/.test(line.text)) return false;
  const [field] = fieldsOf(line);
  return (
    field?.start !== line.start || field.label.split(' ').length > 3 || /[(),.]/.test(field.label)
  );
}
