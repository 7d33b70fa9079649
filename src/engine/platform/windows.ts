// The process functions of Windows that Node.js does not expose. They are called through koffi,
// whose binaries the build copies into `dist/native/`.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Koffi from 'koffi';
import { bundles } from './exec';

function bind() {
  const binary = join(bundles, 'native', `koffi-win32-${process.arch}.node`);
  const kernel32 = (createRequire(binary)(binary) as typeof Koffi).load('kernel32.dll');
  const declare = (prototype: string) =>
    kernel32.func(prototype) as (...args: (number | Buffer | null)[]) => number;
  return {
    lastError: declare('uint32_t GetLastError()'),
    close: declare('int CloseHandle(intptr_t)'),
    thisProcess: declare('intptr_t GetCurrentProcess()'),
    openProcess: declare('intptr_t OpenProcess(uint32_t, int, uint32_t)'),
    wait: declare('uint32_t WaitForSingleObject(intptr_t, uint32_t)'),
    processTimes: declare('int GetProcessTimes(intptr_t, void *, void *, void *, void *)'),
    createJob: declare('intptr_t CreateJobObjectW(void *, void *)'),
    openJob: declare('intptr_t OpenJobObjectW(uint32_t, int, void *)'),
    isInJob: declare('int IsProcessInJob(intptr_t, intptr_t, void *)'),
    assignToJob: declare('int AssignProcessToJobObject(intptr_t, intptr_t)'),
    setJob: declare('int SetInformationJobObject(intptr_t, int, void *, uint32_t)'),
    queryJob: declare('int QueryInformationJobObject(intptr_t, int, void *, uint32_t, void *)'),
  };
}

let bound: ReturnType<typeof bind> | undefined;
const api = () => (bound ??= bind());

function check(result: number, action: string): number {
  if (!result) throw new Error(`Windows could not ${action} (error ${api().lastError()}).`);
  return result;
}

const PROCESS_QUERY_LIMITED_INFORMATION = 0x1000;
const SYNCHRONIZE = 0x10_0000;
const WAIT_TIMEOUT = 258;

/** Returns a process's creation time, or undefined if it has exited or belongs to another user. */
export function creationTime(pid: number): bigint | undefined {
  const { openProcess, wait, processTimes, close } = api();
  const handle = openProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, pid);
  if (!handle) return undefined;
  try {
    // A process that has exited can still be opened while anything holds a handle to it.
    if (wait(handle, 0) !== WAIT_TIMEOUT) return undefined;
    const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
    check(processTimes(handle, created, unused, unused, unused), `inspect process ${pid}`);
    return created.readBigUInt64LE();
  } finally {
    close(handle);
  }
}

/** `JOBOBJECT_EXTENDED_LIMIT_INFORMATION`, as 64-bit Windows lays it out. */
const LIMITS = { infoClass: 9, bytes: 144, flagsAt: 16 };
const JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000;

/** `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for 16,384 processes. */
const PID_LIST = { infoClass: 3, bytes: 8 + 8 * 16_384, countAt: 4, pidsAt: 8 };

let job: number | undefined;

const jobNameOf = (pid: number) => Buffer.from(`planloom-${pid}-${creationTime(pid)}\0`, 'utf16le');

/**
 * Puts this process in a Job Object that none of its descendants can leave. Windows kills them all
 * when this process ends, however it ends. Assigning a child instead would miss whatever that child
 * starts before it is assigned.
 */
export function containDescendants(): void {
  if (job) return;
  const { createJob, setJob, assignToJob, thisProcess } = api();
  const handle = check(createJob(null, jobNameOf(process.pid)), 'create a Job Object');
  const limits = Buffer.alloc(LIMITS.bytes);
  limits.writeUInt32LE(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, LIMITS.flagsAt);
  check(setJob(handle, LIMITS.infoClass, limits, limits.length), 'configure a Job Object');
  check(assignToJob(handle, thisProcess()), 'put the supervisor in a Job Object');
  job = handle;
}

/** Returns the pids of this process's descendants. Empty unless `containDescendants` was called. */
export function containedPids(): number[] {
  if (!job) return [];
  const list = Buffer.alloc(PID_LIST.bytes);
  check(api().queryJob(job, PID_LIST.infoClass, list, list.length, null), 'list a Job Object');
  const length = list.readUInt32LE(PID_LIST.countAt);
  const pids = Array.from({ length }, (_, at) => list.readUInt32LE(PID_LIST.pidsAt + 8 * at));
  return pids.filter((pid) => pid !== process.pid);
}

const JOB_OBJECT_QUERY = 4;

/** Whether this process descends from one that has called `containDescendants`. */
export function isContainedBy(pid: number): boolean {
  const { openJob, isInJob, thisProcess, close } = api();
  const handle = openJob(JOB_OBJECT_QUERY, 0, jobNameOf(pid));
  if (!handle) return false;
  const answer = Buffer.alloc(4);
  isInJob(thisProcess(), handle, answer);
  close(handle);
  return answer.readInt32LE() !== 0;
}
