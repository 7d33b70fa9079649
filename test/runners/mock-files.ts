import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { installTools, TOOLS } from '../agents/tools';

const bundle = (entry) =>
  buildSync({
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    write: false,
    logLevel: 'error',
  }).outputFiles[0].text;

/** The files that take the mock model into a container, as `mock/claude.js` and what it loads. */
export function mockFiles(scripts) {
  installTools();
  return {
    'mock/claude.js': bundle(join(__dirname, 'with-model.ts')),
    'mock/scripts.json': JSON.stringify(scripts),
    'mock/tools/node_modules/@copilotkit/aimock/index.js': bundle(
      createRequire(join(TOOLS, 'package.json')).resolve('@copilotkit/aimock'),
    ),
  };
}
