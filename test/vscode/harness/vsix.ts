import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import manifest from '../../../package.json';
import { scratchFolder } from '../../support/repo';
import { projectRoot } from './programs';

let vsix = process.env.PLANLOOM_TEST_VSIX;

/** Packages what is in `dist/`, as `npm run package` does. `npm test` does it once for all. */
export function packagedExtension() {
  if (vsix) return vsix;
  const file = join(scratchFolder('vsix'), 'planloom.vsix');
  const flags = /vsce (.*)/.exec(manifest.scripts.package)[1].split(' ');
  const vsce = [require.resolve('@vscode/vsce/vsce'), ...flags];
  execFileSync(process.execPath, [...vsce, '--out', file], { cwd: projectRoot, input: '' });
  return (vsix = file);
}
