const QUOTED = `"(?:[^"\\\\]|\\\\[^]){1,4000}"|'[^']{1,4000}'`;
const COMMIT = new RegExp(
  `\\bgit commit(?: +-[-\\w]+){0,6}?((?: +(?:-[a-z]{0,3}m|--message)[ =]*(?:${QUOTED}))+)`,
  'g',
);
const HERE_DOCUMENT = /\bgit commit [^\n]{0,80}<<-? ?['"]?(\w+)['"]?\n([^]{1,4000}?)\n[ \t]*\1\b/g;

/** The message of the last `git commit` in a task's text, unless a shell would have to expand it. */
export function commitMessageIn(body: string): string | undefined {
  if (!body.includes('git commit')) return undefined;
  const text = body.replace(/\r\n?/g, '\n');
  const quoted = [...text.matchAll(COMMIT)].flatMap(({ 1: flags = '', index }) => {
    const parts: string[] = flags.match(new RegExp(QUOTED, 'g')) ?? [];
    const expands = parts.some((part) => /^".*?(?<!\\)\$[({A-Za-z_]/s.test(part));
    return expands ? [] : { index, message: parts.map(unquote).join('\n\n') };
  });
  const here = [...text.matchAll(HERE_DOCUMENT)].map(({ 2: lines = '', index }) => {
    const indentation = /^[ \t]*/.exec(lines)?.[0] ?? '';
    return { index, message: lines.replaceAll(`\n${indentation}`, '\n') };
  });
  const [last] = [...quoted, ...here].sort((a, b) => b.index - a.index);
  return last && /\p{L}/u.test(last.message) ? last.message.trim() : undefined;
}

const unquote = (part: string) =>
  part.startsWith('"') ? part.slice(1, -1).replace(/\\(["\\$`])/g, '$1') : part.slice(1, -1);
