import { createRequire } from 'node:module';

/** The editor's own server bundle. It starts as it loads, and reads `--stdio` from the arguments. */
export default function lsp(): void {
  createRequire(__filename)('./server.js');
}
