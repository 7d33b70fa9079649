// What test files need beyond the project's own packages.
import {
  ACP_TOOLS,
  COPILOT_TOOLS,
  hasTools,
  installAcpTools,
  installCopilot,
  installTools,
} from '../../agents/tools';
import * as editor from '../../vscode/harness/programs';
import { ghFolder } from '../github';
import {
  canHaveContainerClients,
  canHaveGit,
  containerClients,
  ensureGitCrypt,
  ensureLfs,
  ensurePython,
  ensureSshKeygen,
  gitFromConda,
  hasContainerClients,
  hasGit,
  hasProgram,
  NEWEST_GIT,
  OLDEST_GIT,
} from '../programs';
import { calls } from './calls';

/** A file needs a program if it, or a helper that it imports, calls the function `usedThrough`. */
const PROGRAMS = [
  {
    usedThrough: 'installTools',
    isToInstall: () => process.platform !== 'win32' && !hasTools(),
    install: installTools,
    notice: 'Claude Code, Codex and Gemini CLI, from npm into test/agents/tools/ (about 850 MB)',
  },
  {
    usedThrough: 'installAcpTools',
    isToInstall: () => process.platform !== 'win32' && !hasTools(ACP_TOOLS),
    install: installAcpTools,
    notice: 'OpenCode, from npm into test/agents/acp-tools/ (about 410 MB)',
  },
  {
    usedThrough: 'installCopilot',
    isToInstall: () => process.platform !== 'win32' && !hasTools(COPILOT_TOOLS),
    install: installCopilot,
    notice: 'Copilot CLI, from npm into test/agents/copilot-tools/ (about 190 MB)',
  },
  {
    usedThrough: 'codeServerCommand',
    isToInstall: () => editor.canHaveCodeServer() && !editor.hasCodeServer(),
    install: editor.codeServerCommand,
    notice: 'code-server, from conda-forge into .cache/ (about 450 MB)',
  },
  {
    usedThrough: 'chromiumPath',
    isToInstall: () => !editor.findChromium() && editor.canUseApt(),
    install: editor.chromiumPath,
    notice: 'Chromium, with apt-get (about 500 MB)',
  },
  {
    usedThrough: 'hostOnGitHub',
    isToInstall: () => !hasProgram('gh') && hasProgram('micromamba'),
    install: ghFolder,
    notice: 'gh, from conda-forge into .cache/ (under 100 MB)',
  },
  {
    usedThrough: 'gitFromConda',
    isToInstall: () => canHaveGit() && ![OLDEST_GIT, NEWEST_GIT].every(hasGit),
    install: () => [OLDEST_GIT, NEWEST_GIT].forEach(gitFromConda),
    notice: 'git 2.31 and the newest git, from conda-forge into .cache/ (about 500 MB)',
  },
  {
    usedThrough: 'containerClients',
    isToInstall: () => canHaveContainerClients() && !hasContainerClients(),
    install: containerClients,
    notice: 'the docker and kubectl clients, from conda-forge into .cache/ (about 100 MB)',
  },
  {
    usedThrough: 'ensureGitCrypt',
    isToInstall: () => !hasProgram('git-crypt') && editor.canUseApt(),
    install: ensureGitCrypt,
    notice: 'git-crypt, with apt-get (under 1 MB)',
  },
  smallProgram('ensurePython', ensurePython, 'python3', 'python'),
  smallProgram('useLfs', ensureLfs, 'git-lfs'),
  smallProgram('signWith', ensureSshKeygen, 'ssh-keygen', 'openssh'),
];

function smallProgram(usedThrough, install, program, conda = program) {
  return {
    usedThrough,
    isToInstall: () =>
      !hasProgram(program, conda) && (hasProgram('micromamba') || editor.canUseApt()),
    install,
    notice: `${program}, from conda-forge into .cache/ or else with apt-get (under 100 MB)`,
  };
}

export const needsOf = (files) => PROGRAMS.filter(({ usedThrough }) => calls(files, usedThrough));
