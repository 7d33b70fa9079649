import { existsSync } from 'node:fs';
import { build } from 'esbuild';

const present = (entries) =>
  Object.fromEntries(Object.entries(entries).filter(([, source]) => existsSync(source)));
const shared = { bundle: true, outdir: 'dist', minify: true, sourcemap: true, logLevel: 'warning' };

await Promise.all([
  build({
    ...shared,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    entryPoints: present({
      extension: 'src/extension/extension.ts',
      'extension-main': 'src/extension/main.ts',
      server: 'src/server/main.ts',
      cli: 'src/cli/main.ts',
      supervisor: 'src/engine/agents/supervisor/main.ts',
      'concurrent-dispatch': 'src/engine/index.ts',
    }),
  }),
  build({
    ...shared,
    platform: 'browser',
    target: 'es2022',
    entryPoints: present({
      'approval-page': 'src/extension/approval/page/main.ts',
      'graph-page': 'src/extension/graph/page/main.ts',
      'preview-page': 'src/extension/preview/page/main.ts',
    }),
  }),
]);
