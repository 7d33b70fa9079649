/** A piece of text made safe as a folder's name and as a part of a git ref. */
export const safeName = (text: string, length: number) =>
  text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^A-Za-z0-9.]+|\.{2,}/g, '-')
    .slice(0, length)
    .replace(/^[-.]+|[-.]+$/g, '')
    .replace(/\.lock$/i, '-lock');

/** The plan's file name less its date. */
export function topicOf(fileName: string): string {
  const stem = fileName.replace(/\.(md|markdown)$/i, '').replace(/\d{4}-\d{2}-\d{2}/, '');
  return safeName(stem, 60).toLowerCase() || 'plan';
}
