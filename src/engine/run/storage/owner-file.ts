import { createHash, randomUUID } from 'node:crypto';
import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { identify, isAlive, processSpace, type ProcessId } from '../../platform/process';

/** A file that one process owns, and that names it. */
export interface OwnerFile<Details> {
  /** Different for every file ever drafted. */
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
  /** Still names the machine after its hostname has changed. */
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
 * Writes an owner's name beside `file`, so that it can appear there whole, in one step.
 * The owner is this process, unless `details` names one.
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

/** Of all the processes that try at once, one gets true. */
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
 * Lets one process replace or remove a dead owner's file: the one that creates the next numbered
 * claim on it. A claimant that dies is passed over, never removed, and the claims go only once the
 * file that they are about has gone for good. So no slow process can displace a new owner.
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
