import { execFileSync } from 'node:child_process';
import { identify } from '../../../src/engine/platform/process';

const LEAVE_ONE = `
  console.log(child_process.spawn('/bin/sleep', ['600'], { stdio: 'ignore' }).pid + '');
  process.exit();`;

/** Starts a process whose parent is gone. The caller ends it. */
export const orphan = (env) =>
  identify(Number(execFileSync(process.execPath, ['-e', LEAVE_ONE], { env })));
