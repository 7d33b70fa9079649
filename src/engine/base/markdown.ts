const oneLine = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
const longestTicks = (text: string) =>
  (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

/** Escapes user text, so that it cannot become a link, image, HTML, mention or table cell. */
export const plain = (text: string) =>
  oneLine(text)
    .trim()
    .replace(/[\\`*_[\]<>|~&#!$]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, '\\$&')
    .replace(/@(?=\w)/g, '@\u200b');

export const link = (url: string) => (/^https?:\/\/[^\s<>]+$/.test(url) ? `<${url}>` : plain(url));

export function code(text: string): string {
  const ticks = '`'.repeat(longestTicks(text) + 1);
  const padding = ticks.length > 1 ? ' ' : '';
  return `${ticks}${padding}${oneLine(text)}${padding}${ticks}`;
}

export function block(text: string, language = 'text'): string {
  const fence = '`'.repeat(Math.max(3, longestTicks(text) + 1));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export const bullets = (items: string[]) => items.flatMap((i) => (i ? `- ${i}` : [])).join('\n');

export const table = (header: string[], rows: string[][]) =>
  [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, '\\|')).join(' | ')} |`)
    .join('\n');

/** Empty when it has no content. */
export const section = (title: string, ...parts: string[]) =>
  parts.some(Boolean) ? document(`## ${title}`, ...parts).trimEnd() : '';

export const document = (...parts: string[]) => `${parts.filter(Boolean).join('\n\n')}\n`;

export const taskTitle = ({ id, name }: { id: string; name: string }) =>
  plain(name && name !== id ? `Task ${id}: ${name}` : `Task ${id}`);
