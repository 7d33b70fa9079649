import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const shared = { bundle: true, outdir: 'dist', minify: true, sourcemap: true, logLevel: 'warning' };

/** Replaces an `import()` of a large and seldom needed module with one of its own bundle. */
const onTheSide = (filter, path) => ({
  name: path,
  setup: ({ onResolve }) =>
    onResolve({ filter }, ({ kind }) =>
      kind === 'dynamic-import' ? { path, external: true } : null,
    ),
});

await Promise.all([
  build({
    ...shared,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    plugins: [
      onTheSide(/^@pydantic\/genai-prices$/, './prices.js'),
      onTheSide(/^\.\/sdk$/, './mcp-sdk.js'),
    ],
    supported: { 'dynamic-import': false },
    entryPoints: {
      extension: 'src/extension/extension.ts',
      'extension-main': 'src/extension/main.ts',
      server: 'src/server/main.ts',
      cli: 'src/cli/main.ts',
      supervisor: 'src/engine/jobs/supervisor/main.ts',
      remote: 'src/engine/jobs/runners/remote/main.ts',
      prices: 'node_modules/@pydantic/genai-prices/dist/index.js',
      'mcp-sdk': 'src/cli/mcp/sdk.ts',
      'concurrent-dispatch': 'src/engine/index.ts',
    },
  }),
  build({
    ...shared,
    platform: 'browser',
    target: 'es2022',
    entryPoints: {
      'approval-page': 'src/extension/approval/page/main.ts',
      'graph-page': 'src/extension/graph/page/main.ts',
      'preview-page': 'src/extension/preview/page/main.ts',
      'waiting-page': 'src/extension/waiting/page/main.ts',
    },
  }),
]);

// src/engine/platform/windows.ts loads these. Windows cannot overwrite one that is in use.
const native = {
  'koffi-win32-x64.node': 'build/koffi/win32_x64/koffi.node',
  'koffi-win32-arm64.node': 'build/koffi/win32_arm64/koffi.node',
  'koffi-license.txt': 'LICENSE.txt',
};
for (const [name, source] of Object.entries(native)) {
  const [from, to] = [`node_modules/koffi/${source}`, `dist/native/${name}`];
  if (!existsSync(to) || !readFileSync(to).equals(readFileSync(from))) cpSync(from, to);
}

// An extension's page shows only images and links that are on the web, and breaks all others. So a
// local package gets the README without them. The tutorial has the pictures.
const page = readFileSync('README.md', 'utf8')
  .replace(/^## Documentation\n[^]*/m, '')
  .replace(/^!\[.*\]\((?!https:).*\)\n+/gm, '')
  .replace(/\[([^\]]*)\]\((?!https:)[^)]*\)/g, '$1');
writeFileSync('dist/extension-page.md', page);
