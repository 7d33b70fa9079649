// Starts the background process that drives a run when no terminal or window does. That process is
// the command line's hidden `drive` command. It exits when the run ends or halts.
import { spawn } from 'node:child_process';
import { join, parse } from 'node:path';
import { logFailure } from '../../base/log';
import { Refusal, type Problem } from '../../base/refusal';
import { bundles } from '../../platform/exec';
import { identify, type ProcessId } from '../../platform/process';
import type { Steering } from '../core/activity';
import type { ResumeChoices } from '../core/resume';
import type { Proposal, ResumeProposal } from '../view/proposal';
import type { RunView } from '../view/run-view';
import { viewOfFolder } from '../view/runs';

/** What the user has approved, for the background process to carry out. */
export type Approved =
  | { kind: 'start'; proposal: Proposal }
  | { kind: 'resume'; proposal: ResumeProposal; request: ResumeChoices | Steering[] }
  | { kind: 'amend'; run: RunView; proposal: Proposal };

/** The background process's one reply: the run's folder, or why it is not running. */
export type Reply = { folder: string } | { refused: Problem[] } | { failed: string };

/** The run that a background process continues, once the process that drives it now has exited. */
export interface Succession {
  checkout: string;
  run: string;
  predecessor: ProcessId | null;
}

/** This avoids execa, which waits for a subprocess to end. */
function spawnDriver(args: string[], stdio: 'ignore'[] | ['ignore', 'ignore', 'ignore', 'ipc']) {
  const script = join(bundles, 'cli.js');
  return spawn(process.execPath, [script, 'drive', ...args], {
    // Windows cannot remove a process's working directory.
    cwd: parse(script).root,
    // In the desktop editor, `execPath` is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    stdio,
    detached: true,
    windowsHide: true,
  });
}

/**
 * Starts or resumes a run in a background process. If that process refuses, its `Refusal` is
 * rethrown here.
 */
export async function inBackground(approved: Approved): Promise<RunView> {
  const child = spawnDriver([], ['ignore', 'ignore', 'ignore', 'ipc']);
  const reply = await new Promise<Reply>((resolve, reject) => {
    const failed = 'The background process ended before it had started the run.';
    child.once('message', resolve).on('error', reject);
    child.once('disconnect', () => resolve({ failed }));
    child.send(approved);
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
  if ('refused' in reply) throw new Refusal(reply.refused);
  if ('failed' in reply) throw new Error(reply.failed);
  return viewOfFolder(reply.folder);
}

/** Starts the process that continues a run after this one. Null if it could not be started. */
export function spawnSuccessor(checkout: string, run: string): ProcessId | null {
  const succession: Succession = { checkout, run, predecessor: identify(process.pid) };
  const child = spawnDriver([JSON.stringify(succession)], ['ignore', 'ignore', 'ignore']);
  child.on('error', logFailure('Starting the background process')).unref();
  return child.pid ? identify(child.pid) : null;
}
