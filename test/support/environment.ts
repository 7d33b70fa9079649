// The variables that make every test faster, whatever it tests.
import { accessSync, constants, readFileSync, statfsSync } from 'node:fs';
import { freemem } from 'node:os';

const MEMORY_FOLDER = '/dev/shm';
/** A whole run keeps its scratch folders to the end. Docker's default of 64 MB is far too little. */
const ROOM_NEEDED = 8 * 2 ** 30;

/** Whether Linux's folder in memory has room, and lets the tests run the scripts that they write. */
function canWorkInMemory() {
  try {
    accessSync(MEMORY_FOLDER, constants.W_OK);
    const mounts = readFileSync('/proc/mounts', 'utf8').split('\n');
    const mount = mounts.findLast((line) => line.split(' ')[1] === MEMORY_FOLDER);
    const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
    return mount && !/\bnoexec\b/.test(mount) && Math.min(bavail * bsize, freemem()) >= ROOM_NEEDED;
  } catch {
    // Other systems have no such folder.
    return false;
  }
}

/** A run flushes every event to disk, which costs nothing in memory. A `TMPDIR` that is set wins. */
export function keepScratchInMemory() {
  if (!process.env.TMPDIR && canWorkInMemory()) process.env.TMPDIR = MEMORY_FOLDER;
}

/** The same path on disk, for a folder that is in memory. */
export const twinOnDisk = (folder) => folder.replace(new RegExp(`^${MEMORY_FOLDER}/`), '/tmp/');

/** Extra certificates double Node's start-up time, and the tests start Node thousands of times. */
export function setCertificatesAside() {
  if (!process.env.NODE_EXTRA_CA_CERTS) return;
  process.env.PLANLOOM_TEST_CERTIFICATES = process.env.NODE_EXTRA_CA_CERTS;
  delete process.env.NODE_EXTRA_CA_CERTS;
}

/** The variables for a program that reaches a package registry, perhaps through a proxy. */
export const registryEnv = () => ({
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? process.env.PLANLOOM_TEST_CERTIFICATES,
});
