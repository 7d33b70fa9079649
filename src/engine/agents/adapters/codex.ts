import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentWork } from '../agent';
import type { Agent } from './adapter';
import { readCodexEvents } from './codex-events';
import { settingsFor } from './codex-settings';

export const codex: Agent = {
  title: 'Codex',
  program: 'codex',
  install: 'with `npm install -g @openai/codex`',
  login: 'run `codex login`, or set CODEX_API_KEY',
  keys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
  permissions:
    "Runs in Codex's own sandbox: reads anywhere, and writes only in its worktree and the temporary folder.",
  fixed: { read: true, skills: true },
  metered: true,
  movesSessions: true,
  refuses: (path) => /^\.(git|codex|agents|aws)(\/|$)/i.test(path),
  // Its daemon would outlive the terminal, standing in the worktree.
  open: (session) => ['resume', session, '--no-daemon'],

  start(job, transcript, env) {
    const { resume, settings } = job.work;
    const home = env.CODEX_HOME ?? join(homedir(), '.codex');
    return {
      args: [
        ...['exec', '--json', '--skip-git-repo-check'],
        ...settingsFor(job, home).flatMap((setting) => ['-c', setting]),
        ...withSandbox(job.work),
        ...(settings.model ? ['--model', settings.model] : []),
        // It would otherwise run its commands in the folder where the session began.
        ...(resume ? ['-C', job.cwd, 'resume', resume.session.id, '-'] : []),
      ],
      ...readCodexEvents(transcript, join(home, 'sessions')),
    };
  },
};

const SANDBOX_OPTION = /^(-s|--sandbox(=.*)?|--dangerously-bypass-approvals-and-sandbox|--yolo)$/;

/** The user may choose another sandbox for tasks, but not for a review. */
function withSandbox({ access, settings: { args = [] } }: AgentWork): string[] {
  if (access !== 'read-only') {
    return args.some((arg) => SANDBOX_OPTION.test(arg)) ? args : ['-s', 'workspace-write', ...args];
  }
  const isValue = (index: number) => ['-s', '--sandbox'].includes(args[index - 1] ?? '');
  return ['-s', 'read-only', ...args.filter((arg, i) => !SANDBOX_OPTION.test(arg) && !isValue(i))];
}
