import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { scratchFolder } from './repo';

/** Each source keeps its own path, since it finds `dist/` and the installed tools by it. */
const ownPaths: Plugin = {
  name: 'own-paths',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const paths = `const [__filename, __dirname] = ${JSON.stringify([path, dirname(path)])};`;
      return { contents: paths + (await readFile(path, 'utf8')), loader: 'ts' };
    }),
};

const bundles = new Map<string, Promise<string>>();

async function bundle(entry) {
  const outfile = join(scratchFolder('bundle'), 'program.cjs');
  const options = { bundle: true, platform: 'node', logLevel: 'error' } as const;
  await build({ ...options, entryPoints: [entry], outfile, plugins: [ownPaths] });
  return outfile;
}

/**
 * A TypeScript program as one file for plain Node. Under tsx, a program that tests start many times
 * would load hundreds of modules each time, and compile them all if it has a `TMPDIR` of its own.
 */
export function bundled(entry) {
  if (!bundles.has(entry)) bundles.set(entry, bundle(entry));
  return bundles.get(entry);
}
