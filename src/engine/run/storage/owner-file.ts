import { createHash, randomUUID } from 'node:crypto';
import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { identify, isAlive, processSpace, type ProcessId } from '../../platform/process';

/** A lock file, which records the process that owns it. */
export interface OwnerFile<Details> {
  /** The file's content, which a random token makes unique. */
  text: string;
  /** Null when the file is not one of ours, or is damaged. */
  owner: (Owner & Details) | null;
  /** Whether the owner is on another machine. It cannot be looked at, so it counts as alive. */
  elsewhere: boolean;
  alive: boolean;
}

interface Owner {
  pid: number;
  host: string;
  /** Identifies the machine even after its hostname has changed. */
  space?: string;
  since: string;
  process: ProcessId;
  /** The only process that may take the file over. It waits for the owner to exit. */
  successor?: ProcessId;
}

export interface Draft {
  path: string;
  text: string;
}

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

export function readOwnerFile<Details>(file: string): OwnerFile<Details> | null {
  let text;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
  const owner = parseOwner(text) as (Owner & Details) | null;
  const elsewhere = owner !== null && !isHere(owner);
  return { text, owner, elsewhere, alive: owner !== null && (elsewhere || isHeld(owner)) };
}

/** To every process but the successor, a file that is being handed over stays held throughout. */
const isHeld = ({ process: owner, successor }: Owner) =>
  isAlive(owner) ||
  (successor !== undefined && successor.pid !== process.pid && isAlive(successor));

const isHere = ({ host, space }: Owner) =>
  host === hostname() || (space !== undefined && space === processSpace());

let self: ProcessId | null | undefined;

function parseOwner(text: string): Owner | null {
  try {
    const owner = JSON.parse(text) as Partial<Owner>;
    return owner.process && owner.host !== undefined ? (owner as Owner) : null;
  } catch {
    return null;
  }
}

/**
 * Writes the owner's record to a temporary file beside `file`, so that `use` can link or rename it
 * into place atomically. The owner is this process, unless `details` names one.
 */
export function withDraft<T>(file: string, details: object, use: (draft: Draft) => T): T {
  const { pid } = process;
  const token = randomUUID();
  self ??= identify(pid);
  const since = new Date().toISOString();
  const owner = { pid, host: hostname(), space: processSpace(), since, process: self };
  const text = `${JSON.stringify({ ...owner, ...details, token })}\n`;
  const path = `${file}.${token}`;
  try {
    writeFileSync(path, text);
    return use({ path, text });
  } finally {
    rmSync(path, { force: true });
  }
}

/** Creates `file` atomically from the draft. If several processes race, only one gets true. */
export function createFrom(draft: Draft, file: string): boolean {
  try {
    linkSync(draft.path, file);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/**
 * Lets exactly one process replace or remove a dead owner's file: the one that creates the next
 * numbered claim file for it. A dead process's claim is skipped, and is deleted only after the dead
 * owner's file has gone. A slow process can therefore never displace a new owner.
 */
export function displace(
  file: string,
  deadText: string,
  draft: Draft,
  replaceOrRemove: () => void,
): 'displaced' | 'changed' | 'contested' {
  const key = createHash('sha256').update(deadText).digest('hex').slice(0, 16);
  const claim = (number: number) => `${file}.claim-${key}-${number}`;
  let mine = 1;
  for (; !createFrom(draft, claim(mine)); mine++) {
    const rival = readOwnerFile(claim(mine));
    if (!rival) return 'changed';
    if (rival.alive) return 'contested';
  }
  try {
    const unchanged = readOwnerFile(file)?.text === deadText;
    if (unchanged) replaceOrRemove();
    for (let number = 1; number < mine; number++) rmSync(claim(number), { force: true });
    return unchanged ? 'displaced' : 'changed';
  } finally {
    rmSync(claim(mine), { force: true });
  }
}
