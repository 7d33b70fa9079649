// GitHub refuses a pull request whose title or body is too long.

const TITLE_CHARACTERS = 256;
/** Counted in bytes here, which are never fewer than GitHub's characters. */
const BODY_CHARACTERS = 65_536;
const CUT = '\n\nThe rest is too long for GitHub. It is in the report of the run.\n';

export function fitTitle(title: string, suffix: string): string {
  const [characters, room] = [[...title], Math.max(1, TITLE_CHARACTERS - [...suffix].length)];
  return (characters.length > room ? `${characters.slice(0, room - 1).join('')}…` : title) + suffix;
}

/** Cuts between lines, so that no row of a table and no code span is left open. */
export function fitBody(body: string): string {
  const bytes = Buffer.from(body);
  if (bytes.length <= BODY_CHARACTERS) return body;
  const end = bytes.lastIndexOf('\n', BODY_CHARACTERS - CUT.length);
  return bytes.toString('utf8', 0, Math.max(0, end)) + CUT;
}
