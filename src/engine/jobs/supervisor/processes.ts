import type { ChildProcess } from 'node:child_process';
import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import type { Session, Step } from '../../agents/adapters/adapter';
import { messageOf } from '../../base/refusal';
import { findProgram } from '../../platform/exec';
import { Family } from '../../platform/family';
import type { OutputPipe } from '../../platform/output-pipe';
import { killGroup, OWN_GROUP, type ProcessesEnd } from '../../platform/process';
import { processTable } from '../../platform/process-table';
import type { Job } from '../job';
import { writeRecord } from '../records';
import { bestEffort, type Recorder } from './recorder';

/** Limits a line's length. Node's readline would buffer an endless line until memory ran out. */
const LONGEST_LINE = 16_000_000;

interface LineReader {
  /** Resolves when every writer has closed the stream. */
  closed: Promise<void>;
  /** Emits a final line that has no line ending. */
  flush(): void;
}

function readLines(stream: Readable, onLine: (line: string) => void): LineReader {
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

const SCAN_MS = 400;
/** How long to keep reading when a pipe is held open by a process that could not be killed. */
const DRAIN_MS = 500;

/** A process's exit event can arrive before its last lines are read. */
const LAST_OUTPUT_MS = 20;

const notBefore = processTable.list(process.pid)[0]?.born ?? Number.MAX_SAFE_INTEGER;

/** Starts a job's processes, keeps track of all that they start, and ends them. */
export class Processes {
  private readonly family = new Family({
    id: `${process.pid}_${process.hrtime.bigint()}`,
    notBefore,
    known: [],
  });
  private readonly readers: LineReader[] = [];
  private ending = false;
  private child: ChildProcess | undefined;
  private scanTimer: NodeJS.Timeout | undefined;
  /** Whether all output was read to its end, so that nothing is left to write more. */
  drained = false;

  constructor(private readonly pipes: OutputPipe[]) {}

  /** Runs the session's steps. Resolves with a description of the step that failed, or null. */
  async run(job: Job, session: Session, env: NodeJS.ProcessEnv, recorder: Recorder) {
    if (!existsSync(job.cwd)) throw new Error(`The folder ${job.cwd} does not exist.`);
    if (this.ending) return null;
    const { traits, marker } = this.family;
    let recorded: string | undefined;
    const record = () => {
      const known = JSON.stringify(traits.known);
      if (known === recorded) return;
      writeRecord(job.folder, 'processes', { ...traits, killGraceMs: job.killGraceMs });
      recorded = known;
    };
    const onStderr = (line: string) => {
      recorder.keepStderr(line);
      if (session.readError) session.readError(line);
      else recorder.say(line);
    };
    const listen = (stdout?: Readable | null, stderr?: Readable | null) => {
      if (stdout) this.readers.push(readLines(stdout, (line) => session.read(line)));
      if (stderr) this.readers.push(readLines(stderr, onStderr));
    };
    this.family.prepare();
    record();
    listen(this.pipes[0]?.reader, this.pipes[1]?.reader);
    this.scanAfter(SCAN_MS, record);

    const runStep = async (step: Step): Promise<string | null> => {
      if (this.ending) return null;
      if (step !== session.steps[0]) this.family.members();
      const child = this.start(step, job, { ...env, [marker]: '1' });
      this.child = child;
      if (child.pid) this.family.adopt(child.pid);
      bestEffort(record);
      listen(child.stdout, child.stderr);
      const failure = await new Promise<string | null>((resolve, reject) => {
        child.on('error', (error) => reject(cannotStart(step, error)));
        child.on('exit', (code, signal) =>
          resolve(signal ? `was ended by ${signal}` : code ? `exited with code ${code}` : null),
        );
      });
      if (step.orElse) await sleep(LAST_OUTPUT_MS);
      const other = !this.ending && step.orElse?.();
      return other ? runStep(other) : failure && `${step.label} ${failure}`;
    };
    for (const step of session.steps) {
      const failure = await runStep(step);
      if (failure) return failure;
    }
    return null;
  }

  /** Kills whatever still runs, and reads the last output. */
  async end(graceMs: number): Promise<ProcessesEnd> {
    this.ending = true;
    clearTimeout(this.scanTimer);
    for (const { writer } of this.pipes) closeSync(writer);
    const killAt = performance.now() + graceMs;
    const first = await this.endFamily(graceMs);
    const closed = Promise.all(this.readers.map(({ closed }) => closed));
    this.drained = await Promise.race([closed.then(() => true), sleep(DRAIN_MS, false)]);
    for (const { reader } of this.pipes) reader.destroy();
    // A process that forks and exits during a scan hides its child from that scan.
    const { problem } = await this.endFamily(Math.max(0, killAt - performance.now()));
    for (const reader of this.readers) reader.flush();
    // A supervisor that has left a process behind takes no other job.
    if (problem) this.drained = false;
    return { signal: first.signal, problem };
  }

  /** If the processes cannot be listed, only the running command's own group can be killed. */
  private endFamily(graceMs: number): Promise<ProcessesEnd> {
    return this.family.end(graceMs).catch((error: unknown) => {
      const { pid, exitCode, signalCode } = this.child ?? {};
      if (pid && exitCode === null && signalCode === null) killGroup(pid, 'SIGKILL');
      const problem = `Planloom could not check that its processes have ended. ${messageOf(error)}`;
      return { signal: 'SIGKILL', problem };
    });
  }

  private start(step: Step, job: Job, env: NodeJS.ProcessEnv) {
    const { stdin, verbatim } = step;
    const [name = '', ...args] = step.argv;
    const program = findProgram(name, env);
    if (!program) throw cannotStart(step, { code: 'ENOENT' });
    const prompt = join(job.folder, 'prompt.md');
    // The prompt is passed as a file, so that a program can read it at any time and the user can
    // see it later.
    if (typeof stdin === 'string') writeFileSync(prompt, stdin);
    const input = typeof stdin === 'string' ? openSync(prompt, 'r') : stdin ? 'pipe' : 'ignore';
    const child = spawn(program, args, {
      cwd: job.cwd,
      env,
      stdio: [input, this.pipes[0]?.writer ?? 'pipe', this.pipes[1]?.writer ?? 'pipe'],
      detached: OWN_GROUP,
      windowsHide: true,
      windowsVerbatimArguments: verbatim,
    });
    if (typeof input === 'number') closeSync(input);
    // A write fails once the child has exited. That error is ignored, since the exit code says
    // more.
    if (typeof stdin === 'function' && child.stdin) stdin(child.stdin.on('error', () => {}));
    return child;
  }

  /** Records the job's processes periodically, since one that is orphaned is harder to trace. */
  private scanAfter(delayMs: number, record: () => void): void {
    this.scanTimer = setTimeout(() => {
      const began = performance.now();
      bestEffort(() => {
        this.family.members();
        record();
      });
      this.scanAfter(Math.max(SCAN_MS, 20 * (performance.now() - began)), record);
    }, delayMs);
  }
}

const cannotStart = ({ label, argv }: Step, { code, message }: Partial<NodeJS.ErrnoException>) =>
  new Error(
    `${label} could not start: ${code === 'ENOENT' ? `"${argv[0]}" was not found` : message}.`,
  );
