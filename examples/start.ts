// `npm start`: runs the example plan in a scratch repository, then tries the result.
import { spawnSync } from 'node:child_process';
import { join, relative } from 'node:path';
import { createExampleRepo } from './scratch';

const cli = join(__dirname, '..', 'dist', 'cli.js');
const { root, plan, teamPlan } = createExampleRepo();

function step(shown: string, command: string, ...args: string[]) {
  console.log(`\n$ ${shown}`);
  const { status } = spawnSync(command, args, { cwd: root, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

const git = (...args: string[]) => step(`git ${args.join(' ')}`, 'git', ...args);
const node = (...args: string[]) => step(`node ${args.join(' ')}`, process.execPath, ...args);
const planloom = (...args: string[]) =>
  step(`planloom ${args.join(' ')}`, process.execPath, cli, ...args);

console.log(`The example app is in a scratch repository: ${root}`);
planloom('run', relative(root, plan), '--yes');
git('switch', '--quiet', 'feature/add-reports');
node('--test', '--test-reporter=spec');
node('src/cli.js', 'expenses.csv');
console.log(`
To run the team plan too:
  cd "${root}"
  node "${cli}" run ${relative(root, teamPlan)}`);
