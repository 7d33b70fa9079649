// What the engine and Planloom's program in a container say to each other, through one `exec`.
import type { Readable, Writable } from 'node:stream';
import type { Job, JobProgress, JobStatus } from '../job';
import type { Scope, Work } from './work';

/** A pod gets its Secret a second time under this prefix, which identifies the values to mask. */
export const SECRET_PREFIX = 'PLANLOOM_HIDE_';

export const HEARTBEAT_MS = 3000;

/** By path. A symbolic link is sent as its content. */
export type Files = Record<string, { base64: string; mode: number }>;

/** What a container needs for its first job. */
export interface Clone {
  /** Git's settings, such as who commits. */
  config: Record<string, string>;
  /** The ignore rules that are not in the worktree. */
  exclude: string;
  /** The commits at which the user's own clone is cut off, if it is shallow. */
  shallow: string;
}

/** `since` is the work that both sides last agreed on. */
export type Request =
  | {
      type: 'start';
      job: Job;
      /** The environment variables that the config passes into the container. */
      given: Record<string, string>;
      readable: Files;
      /** If set, the untracked files that match none of these are deleted first. */
      spared?: string[];
      included: Files;
      clone: Clone | null;
      scope: Scope;
      work: Work;
    }
  | { type: 'follow'; folder: string; logBytes: number; scope: Scope; since: Work }
  | { type: 'fetch'; scope: Scope; since: Work }
  | { type: 'untracked'; spared: string[] }
  | { type: 'stop'; folder: string }
  | { type: 'find'; programs: string[] };

/** The body of `log` is more of the job's log. That of `start` and `work` is a git pack. */
export type Reply =
  | { type: 'alive' | 'log' }
  | { type: 'progress'; progress: JobProgress }
  | { type: 'work'; work: Work }
  | { type: 'done'; status?: JobStatus; missing?: string[]; hasUntracked?: boolean }
  | { type: 'error'; message: string };

export function send(stream: Writable, message: Request | Reply, body?: Buffer): void {
  stream.write(`${JSON.stringify({ message, bytes: body?.length ?? 0 })}\n`);
  if (body?.length) stream.write(body);
}

/** Each message is a line of JSON, and then its body. One that was cut short is dropped. */
export async function* receive<Message>(
  stream: Readable,
  onData = () => {},
): AsyncGenerator<[Message, Buffer]> {
  let header: { message: Message; bytes: number } | undefined;
  let [parts, length] = [[] as Buffer[], 0];
  for await (let chunk of stream as AsyncIterable<Buffer>) {
    onData();
    for (;;) {
      const end = header ? header.bytes - length : chunk.indexOf('\n') + 1 || Infinity;
      parts.push(chunk.subarray(0, end));
      length += Math.min(end, chunk.length);
      if (end > chunk.length) break;
      const whole = Buffer.concat(parts);
      [chunk, parts, length] = [chunk.subarray(end), [], 0];
      if (header) yield [header.message, whole];
      header = header ? undefined : (JSON.parse(whole.toString()) as typeof header);
    }
  }
}
