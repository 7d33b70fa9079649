import fs from 'node:fs';

const NEWLINE = 0x0a;

export interface LogWriter {
  /** The event is on disk when this returns. If it throws, the log is as it was. */
  append(event: object): void;
  close(): void;
}

/** Reads every event, ignoring a partly written last line. A missing log has no events. */
export function readLog<T>(file: string): T[] {
  return fs.existsSync(file) ? (parseLog(file, fs.readFileSync(file)).events as T[]) : [];
}

/** Opens the log for its one writer, and cuts off a torn last line. */
export function openLog(file: string): LogWriter {
  // Not in append mode, where Windows refuses to truncate.
  const descriptor = fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_CREAT);
  let [size, lineIsOpen] = [0, false];
  try {
    const bytes = fs.readFileSync(descriptor);
    size = parseLog(file, bytes).soundBytes;
    lineIsOpen = size > 0 && bytes[size - 1] !== NEWLINE;
    fs.ftruncateSync(descriptor, size);
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
  return {
    append(event) {
      const line = Buffer.from(`${lineIsOpen ? '\n' : ''}${JSON.stringify(event)}\n`);
      try {
        for (let done = 0; done < line.length;) {
          done += fs.writeSync(descriptor, line, done, line.length - done, size + done);
        }
        fs.fdatasyncSync(descriptor);
      } catch (error) {
        fs.ftruncateSync(descriptor, size);
        throw error;
      }
      size += line.length;
      lineIsOpen = false;
    },
    close: () => fs.closeSync(descriptor),
  };
}

function parseLog(file: string, bytes: Buffer): { events: object[]; soundBytes: number } {
  const events: object[] = [];
  for (let [start, number] = [0, 1]; start < bytes.length; number++) {
    const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    const line = bytes.toString('utf8', start, end).trim();
    if (line) {
      const event = parseEvent(line);
      if (event) events.push(event);
      else if (bytes.toString('utf8', end).trim() === '') return { events, soundBytes: start };
      else {
        throw new Error(
          `${file}:${number}: the event log is damaged: this line is not a JSON object. ` +
            'Fix or restore the line. The branches and worktrees of the run are untouched.',
        );
      }
    }
    start = end;
  }
  return { events, soundBytes: bytes.length };
}

function parseEvent(line: string): object | null {
  try {
    return line.startsWith('{') ? (JSON.parse(line) as object) : null;
  } catch {
    return null;
  }
}
