// Compiling the command line is a third of its start-up, so the build keeps V8's bytecode for it.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

type Bundle = (require: NodeJS.Require, filename: string, dirname: string) => void;

/** Bytecode suits only the Node.js that made it. Any other finds none, and compiles the source. */
const cacheOf = (file: string) =>
  file.replace(/js$/, `${process.version}-${process.platform}-${process.arch}.cache`);

function compile(filename: string, cachedData?: Buffer): Script {
  const source = readFileSync(filename, 'utf8');
  return new Script(`(function (require, __filename, __dirname) {${source}\n})`, {
    filename,
    cachedData,
  });
}

export function loadBundle(file: string): Script {
  const cache = cacheOf(file);
  return compile(file, existsSync(cache) ? readFileSync(cache) : undefined);
}

export function runBundle(file: string): void {
  (loadBundle(file).runInThisContext() as Bundle)(require, file, dirname(file));
}

export async function writeCodeCache(file: string): Promise<void> {
  // V8 checks only the source's length, so another Node.js must not find an earlier build's cache.
  for (const name of readdirSync(dirname(file))) {
    if (name.endsWith('.cache')) rmSync(join(dirname(file), name));
  }
  const { setFlagsFromString } = await import('node:v8');
  // Every function, not only those that have run. The flag is put back, as a cache records it.
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  writeFileSync(cacheOf(file), script.createCachedData());
}
