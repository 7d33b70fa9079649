import { accessSync, constants, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { programsFor } from '../../agents/adapters/known';
import type { AgentInfo } from '../../agents/agent';
import { defaultAgent, isAgentName } from '../../agents/inspect';
import { unique } from '../../base/collections';
import { messageOf } from '../../base/refusal';
import { listOf } from '../../base/words';
import { commitHooks } from '../../git/hooks';
import { ignoredFiles, pathWithin } from '../../git/ignored-files';
import type { Repository } from '../../git/repository';
import { hasSubmodules } from '../../git/submodules';
import { signsCommits } from '../../git/trees';
import { hostOf, hostSettings } from '../../jobs/runners/hosts/hosts';
import { missingInImage } from '../../jobs/runners/link';
import type { Config } from '../../plan/config/config';
import { isInstalled } from '../../platform/exec';
import { pythonLinks } from '../context/linked-source';
import { usesContainers } from '../core/spec';
import { ownFolders, worktreesRoot } from '../storage/paths';

export interface Finding {
  name: string;
  /** An error prevents a run from starting. */
  status: 'ok' | 'warning' | 'error';
  message: string;
}

interface Settings {
  config: Config;
  include: string[];
}

type Verdict = Omit<Finding, 'name'>;
type Check = (repository: Repository, settings: Settings) => Verdict | Promise<Verdict>;

export const ok = (message: string): Verdict => ({ status: 'ok', message });
export const warning = (message: string): Verdict => ({ status: 'warning', message });
export const error = (message: string): Verdict => ({ status: 'error', message });

const SIGNING_TIMEOUT_MS = 30_000;

export const noCommit = ({ checkout }: Repository) =>
  `The repository ${checkout} has no commit yet. Make one: a run starts from it.`;

export const NO_AGENT =
  'No agent was found. Install Claude Code, Codex or Gemini CLI, or name another with planloom.agent in guardrail.config.yaml.';

const identity: Check = async ({ git }) => {
  const roles = ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'];
  const known = await Promise.all(roles.map((role) => git.ask(['var', role])));
  return known.includes(null)
    ? error(
        'Git has no identity to commit with. Set `git config user.name` and `git config user.email`.',
      )
    : ok('Git knows whom to commit as.');
};

/** Signs a commit that is thrown away, so that a key that would prompt is found before the run. */
const signing: Check = async ({ git }) => {
  if (!(await signsCommits(git))) return ok('Commits are not signed.');
  const objects = mkdtempSync(join(tmpdir(), 'planloom-signing-'));
  const options = { env: { GIT_OBJECT_DIRECTORY: objects }, timeoutMs: SIGNING_TIMEOUT_MS };
  try {
    const tree = await git.run(['mktree'], options);
    await git.run(['commit-tree', '-S', '-m', 'Can this be signed?', tree], options);
    return ok('Commits are signed without a prompt.');
  } catch (cause) {
    return error(
      `commit.gpgSign is on, but git cannot sign without a terminal. Unlock the key in an agent, or turn signing off for this repository. ${messageOf(cause)}`,
    );
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
};

const lfs: Check = async ({ git }, { config }) => {
  const search = ['grep', '-qE', '^[^#]*filter=lfs', '--', ':(glob)**/.gitattributes'];
  if ((await git.ask(search)) === null) return ok('Git LFS is not used.');
  if (usesContainers(config)) return warning('Containers get pointers in place of Git LFS files.');
  const isFiltered = await git.ask(['config', '--get-regexp', '^filter\\.lfs\\.(process|smudge)$']);
  if (!isFiltered) {
    return warning(
      'This repository uses Git LFS, but git is not set up for it, so worktrees get pointers in place of large files. Install git-lfs and run `git lfs install`.',
    );
  }
  return (await git.ask(['lfs', 'version'])) === null
    ? error(
        'This repository uses Git LFS, but git-lfs was not found, so no worktree can be made. Install git-lfs.',
      )
    : ok('Worktrees get their large files from Git LFS.');
};

/** Git cannot check out a file whose required filter, such as git-crypt's, is missing. */
const filters: Check = async ({ git }) => {
  const required = await git.ask(['config', '--bool', '--get-regexp', '^filter\\..*\\.required$']);
  for (const name of required?.match(/(?<=^filter\.)(?!lfs\.).*(?=\.required true$)/gm) ?? []) {
    const line = await git.ask(['config', `filter.${name}.smudge`]);
    // Only a plain program name or a full path is checked. Anything else would need a shell to
    // interpret.
    const [, , program] = /^("?)([\w-]+|\/[\w./-]+)\1( [\w %-]*)?$/.exec(line ?? '') ?? [];
    if (!program || isInstalled(program)) continue;
    if (await git.ask(['ls-files', '--', `:(attr:filter=${name})`])) {
      return error(
        `Git needs ${program} to check out this repository's files, and it was not found, so no worktree can be made. Install it, or correct filter.${name}.smudge in the git config.`,
      );
    }
  }
  return ok('No filter that a checkout needs is missing.');
};

const worktrees: Check = (repository, { config }) => {
  const root = worktreesRoot(repository, config);
  const advice = 'Set planloom.worktrees.root to another folder.';
  let nearest = root;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is a file`);
    accessSync(nearest, constants.W_OK);
  } catch (cause) {
    return error(`Worktrees cannot be made in ${root}: ${messageOf(cause)}. ${advice}`);
  }
  const holdsOnlyWorktrees = (folder: string) =>
    pathWithin(folder, root) !== null && pathWithin(folder, repository.checkout) === null;
  return [tmpdir(), '/tmp'].some(holdsOnlyWorktrees)
    ? warning(`${root} is a temporary folder, so a restart may delete unlanded work. ${advice}`)
    : ok(`They go in ${root}.`);
};

const include: Check = async (repository, { config, include: patterns }) => {
  if (patterns.length === 0) return ok('No ignored file is copied into worktrees.');
  const files = await ignoredFiles(repository.git, patterns, ownFolders(repository, config));
  return files.length > 0
    ? ok(`Each worktree gets ${listOf(files)}.`)
    : warning(
        `No file that git ignores matches ${listOf(patterns, 'or')}, so none is copied into worktrees. Check planloom.worktrees.include, .worktreeinclude and .gitignore.`,
      );
};

/** Tools such as Husky generate their hooks into an ignored folder, which a new worktree lacks. */
const hooks: Check = async (repository, { config, include: patterns }) => {
  const { git, checkout } = repository;
  const [found, elsewhere] = await Promise.all([
    commitHooks(repository, checkout),
    commitHooks(repository, join(worktreesRoot(repository, config), 'any')),
  ]);
  const [first] = found;
  if (!first) return ok('There are no commit hooks.');
  if (usesContainers(config)) {
    return warning(
      `The hooks in ${dirname(first)} do not run for tasks in containers. Put their checks in planloom.verify.`,
    );
  }
  const path = pathWithin(checkout, first);
  const isMissing =
    path &&
    elsewhere.length === 0 &&
    !config.planloom.setup &&
    !(await git.ask(['ls-files', '--', `:(literal)${path}`])) &&
    !(await ignoredFiles(git, patterns, [])).includes(path);
  return isMissing
    ? warning(
        `The hooks in ${dirname(path)} are not tracked, so commits in worktrees will skip them. Set a planloom.setup that installs them, or add that folder to planloom.worktrees.include.`,
      )
    : ok(`Commits run the hooks in ${dirname(first)}.`);
};

const OWN_ENVIRONMENT = /\b(venv|virtualenv|uv sync|poetry install)\b/;

const source: Check = ({ checkout }, { config }) => {
  if (OWN_ENVIRONMENT.test(config.planloom.setup ?? '')) {
    return ok('Each worktree gets a Python environment of its own.');
  }
  const places = usesContainers(config)
    ? []
    : unique(pythonLinks(checkout).map(({ through }) => through));
  return places.length > 0
    ? warning(
        `Python imports this checkout's source through ${listOf(places)}. Tasks get a PYTHONPATH that puts their own source first, but they share that environment, and \`pip install -e\` in one would repoint it. To keep them apart, have planloom.setup make an environment, and use that one in planloom.verify.`,
      )
    : ok("No Python environment imports this checkout's source.");
};

const CHECKS = { identity, signing, lfs, filters, worktrees, include, hooks, source };

/** What the proposal and `doctor` both ask of the machine and the repository. */
export const checkMachine = (repository: Repository, settings: Settings): Promise<Finding[]> =>
  Promise.all(
    Object.entries(CHECKS).map(async ([name, check]) => ({
      name,
      ...(await check(repository, settings)),
    })),
  );

// What the proposal and `doctor` find out about a runner that uses containers.

/** Checks the runner without creating a container. The `local` runner has no findings. */
export async function checkRunner(config: Config, checkout: string): Promise<Finding[]> {
  try {
    const host = hostSettings(config);
    if (!host) return [];
    await hostOf(host).check();
    const unset = (host.env ?? []).filter((name) => process.env[name] === undefined);
    const verdicts = [
      ok(
        host.runner === 'docker'
          ? `The Docker engine answers, and has ${host.image}.`
          : `Context ${host.context} answers, and allows all that a run needs.`,
      ),
      unset.length > 0 && warning(`Tasks will not get ${listOf(unset, 'or')}: not set here.`),
      hasSubmodules(checkout) && warning('Submodules are empty in a container.'),
    ];
    return verdicts.flatMap((verdict) => (verdict ? { name: 'runner', ...verdict } : []));
  } catch (cause) {
    return [{ name: 'runner', ...error(messageOf(cause)) }];
  }
}

/**
 * Checks that the image has the programs that a run needs. It starts a container, so only `doctor`
 * calls it.
 */
export async function checkImage(config: Config): Promise<Finding[]> {
  const host = hostSettings(config);
  if (!host) return [];
  const { agents, review } = config.planloom;
  const used = [defaultAgent(config), review?.agent].filter((name) => name !== undefined);
  const programs = new Set(['git']);
  for (const name of used.filter((agent) => isAgentName(agent, config))) {
    for (const program of programsFor(name, agents[name])) programs.add(program);
  }
  const quoted = (names: string[]) => names.map((name) => `"${name}"`);
  const verdict = await missingInImage(host, [...programs]).then(
    (missing) =>
      missing.length > 0
        ? error(`${host.image} has no ${listOf(quoted(missing), 'or')}.`)
        : ok(`${host.image} starts, and has ${listOf(['node', ...programs])}.`),
    (cause: unknown) => error(messageOf(cause)),
  );
  return [{ name: 'image', ...verdict }];
}

/**
 * Adjusts an agent's details for a container, where it has neither this machine's programs, nor its
 * keys, nor its user account.
 */
export function asRunnerHasIt(config: Config, agent: AgentInfo): AgentInfo {
  const { runner = 'local', runners } = config.planloom;
  if (runner === 'local') return agent;
  return {
    ...agent,
    problem: isAgentName(agent.name, config) ? null : agent.problem,
    billedKeys: agent.billedKeys.filter((key) => runners?.[runner]?.env?.includes(key)),
    permissions: agent.permissions.replace(/\bas you\b/, 'in its container'),
  };
}
