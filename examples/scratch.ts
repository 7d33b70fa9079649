import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Copies the example app into a new repository with one commit. The paths are absolute. */
export function createExampleRepo(folder = mkdtempSync(join(tmpdir(), 'planloom-example-'))) {
  cpSync(join(__dirname, 'app'), folder, { recursive: true });
  const root = realpathSync.native(folder);
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, stdio: 'pipe' });
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'Planloom example');
  git('config', 'user.email', 'example@planloom.invalid');
  git('config', 'commit.gpgSign', 'false');
  git('config', 'core.autocrlf', 'false');
  git('add', '--all');
  git('commit', '--quiet', '--no-verify', '--message', 'Add up a ledger of expenses');
  return {
    root,
    plan: join(root, 'plans', 'add-reports.md'),
    teamPlan: join(root, 'plans', 'team-exports-and-limits.md'),
  };
}
