import type { Readable } from 'node:stream';

/** Readline would hold an endless line until the supervisor ran out of memory. */
const LONGEST_LINE = 16_000_000;

export interface LineReader {
  /** Resolves when every writer has closed the stream. */
  closed: Promise<void>;
  /** Passes on a last line that has no end. */
  flush(): void;
}

export function readLines(stream: Readable, onLine: (line: string) => void): LineReader {
  let partial = '';
  const flush = () => {
    if (partial) emit(partial);
    partial = '';
  };
  // A progress bar redraws itself after a carriage return; its last state is the one to keep.
  const emit = (line: string) => onLine(line.split('\r').findLast(Boolean) ?? '');
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const [first = '', ...more] = chunk.split('\n');
    partial += first;
    for (const next of more) {
      emit(partial);
      partial = next;
    }
    if (partial.length > LONGEST_LINE) flush();
  });
  return { closed: new Promise((resolve) => stream.on('close', resolve)), flush };
}
