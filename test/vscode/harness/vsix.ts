import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from '../../support/repo';
import { projectRoot } from './programs';

let vsix;

/** Packages what is in `dist/`, as `npm run package` does. Once for each process. */
export function packagedExtension() {
  if (vsix) return vsix;
  const file = join(scratchFolder('vsix'), 'planloom.vsix');
  const vsce = [require.resolve('@vscode/vsce/vsce'), 'package', '--no-dependencies'];
  execFileSync(process.execPath, [...vsce, '--out', file], { cwd: projectRoot, input: '' });
  return (vsix = file);
}
