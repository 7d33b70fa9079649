// Lets `npm start` and `npm test` work on a fresh clone: installs when needed, then builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error("Installing the project's npm packages into node_modules/");
  execSync('npm ci --include=dev --ignore-scripts', { stdio: 'inherit' });
}
await import('./esbuild.mjs');
