const trimmed = (name: string) => name.replace(/^[-.]+|[-.]+$/g, '').replace(/\.lock$/i, '-lock');

/** A piece of text made safe as a folder's name and as a part of a git ref. */
export function safeName(text: string, length: number): string {
  const letters = text.normalize('NFKD').replace(/\p{M}/gu, '');
  return trimmed(letters.replace(/[^A-Za-z0-9.]+|\.{2,}/g, '-').slice(0, length));
}

/**
 * The plan's file name without its date. Latin letters lose their accents, and other scripts stay.
 */
export function topicOf(fileName: string): string {
  const topic = fileName
    .replace(/\.(md|markdown)$/i, '')
    .replace(/\d{4}-\d{2}-\d{2}/, '')
    .normalize('NFKD')
    .replace(/(?<=\p{Script=Latin})\p{M}+/gu, '')
    .normalize('NFC')
    .slice(0, 60)
    .replace(/[^\p{L}\p{M}\p{N}.]+|\.{2,}/gu, '-');
  return trimmed(topic).toLowerCase() || 'plan';
}
