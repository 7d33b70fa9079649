import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../base/collections';
import { fieldsOf, parseJson } from '../../base/json';
import type { Repository } from '../../git/repository';
import { PYTHON, unsetCommand, VENV_PYTHON } from '../../platform/shell';
import { inFolders, MOST_FOLDERS } from '../proposing/suggest-setup';
import { INSTALLERS } from '../worktrees/manifests';
import { ciChecks, withCiChecks } from './ci-checks';

/** A folder's tracked files, since a worktree has no others. Paths are relative to it. */
export interface Folder {
  paths: string[];
  has(name: string): boolean;
  /** Empty for a file that is not tracked. */
  read(name: string): string;
}

export interface Project {
  tool: string;
  setup: string[];
  /** Empty when the project has nothing to check with. */
  verify: string[];
  /** The command for the worktree's own Python, in which CI's Python tools must run. */
  python?: string;
}

type Ecosystem = (folder: Folder) => Project | undefined;

interface Manifest {
  packageManager?: unknown;
  workspaces?: unknown;
  scripts?: Record<string, unknown>;
}

/**
 * Parses a `package.json`. A malformed one counts as empty, since the trial's install reports the
 * mistake more clearly.
 */
const manifestOf = (text: string) => fieldsOf(parseJson(text.trim())) as Manifest;

/** `npm init` writes a `test` script that only fails. */
const scriptOf = ({ scripts }: Manifest, name: string) =>
  typeof scripts?.[name] === 'string' && !scripts[name].includes('no test specified')
    ? scripts[name]
    : undefined;

const node: Ecosystem = (folder) => {
  if (!folder.has('package.json')) return undefined;
  const manifest = manifestOf(folder.read('package.json'));
  const pinned = Object.entries(INSTALLERS[0] ?? {}).find(([name]) => folder.has(name))?.[1];
  const tool = /^(pnpm|yarn|bun)/.exec(pinned ?? String(manifest.packageManager))?.[0] ?? 'npm';
  const isBerry = tool === 'yarn' && folder.has('.yarnrc.yml');
  const members =
    manifest.workspaces || folder.has('pnpm-workspace.yaml')
      ? folder.paths.filter((path) => path.endsWith('/package.json'))
      : [];
  const inMembers = (name: string) =>
    ({
      npm: `npm run ${name} --workspaces --if-present`,
      pnpm: `pnpm -r run ${name}`,
      yarn: `yarn workspaces ${isBerry ? 'foreach -At ' : ''}run ${name}`,
    })[tool] ?? `bun run --filter "*" ${name}`;
  const command = (name: string) => {
    const script = scriptOf(manifest, name);
    // These two test runners would otherwise keep watching for changes, and never exit.
    const watches = /react-scripts test|jest .*--watch/.test(script ?? '');
    const once = watches ? `${tool === 'npm' ? ' --' : ''} --watchAll=false --watch=false` : '';
    if (script) return [`${tool} run ${name}${once}`.replace(/^(?!bun)(\w+) run test/, '$1 test')];
    const isThere = members.some((path) => scriptOf(manifestOf(folder.read(path)), name));
    return isThere ? [inMembers(name)] : [];
  };
  const checks = ['typecheck', 'type-check', 'test'].flatMap(command);
  // Packages of one workspace often import one another's build, which a new worktree lacks.
  const build = members.length > 0 || checks.length === 0 ? command('build') : [];
  const unpinned = tool === 'npm' ? 'npm install --no-package-lock' : `${tool} install`;
  const setup = isBerry && pinned ? 'yarn install --immutable' : (pinned ?? unpinned);
  return { tool, setup: [setup], verify: [...build, ...checks] };
};

const REQUIREMENTS = /^((dev|test)-)?requirements([-_](dev|tests?))?\.txt$/;

/** How to run the tests, as the arguments of `python -m`. */
function pythonTests(folder: Folder, manifests: string): string[] {
  const tests = folder.paths.filter((path) =>
    /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/.test(path),
  );
  if (tests.length === 0) return [];
  if (/\bpytest\b/.test(manifests) || folder.has('pytest.ini')) return ['pytest'];
  if (folder.has('manage.py')) return ['manage test'];
  // unittest looks only into packages, unless it is told where to start.
  const loose = ['tests', 'test'].find(
    (name) =>
      tests.some((path) => path.startsWith(`${name}/`)) && !folder.has(`${name}/__init__.py`),
  );
  return [loose ? `unittest discover -s ${loose}` : 'unittest'];
}

/** Each worktree gets an environment of its own: the checkout's would import the checkout's source. */
const python: Ecosystem = (folder) => {
  const lists = folder.paths.filter((path) => REQUIREMENTS.test(path));
  const project = folder.read('pyproject.toml');
  if (!project && !folder.has('setup.py') && lists.length === 0) return undefined;
  const manifests = ['setup.py', 'setup.cfg', ...lists].map((name) => folder.read(name));
  const tests = pythonTests(folder, [project, ...manifests].join('\n'));
  const testing = (python: string) => ({
    python,
    verify: tests.map((name) => `${python} -m ${name}`),
  });
  const table = /^\[project\.optional-dependencies\]([^]*?)(?=^\[|(?![^]))/m.exec(project)?.[1];
  const extras = table?.match(/^(dev|tests?|testing)(?= *=)/gm) ?? [];

  if (folder.has('uv.lock') || /^\[tool\.uv\b/m.test(project)) {
    const flags = [
      ...(folder.has('uv.lock') ? [' --frozen'] : []),
      ...extras.map((extra) => ` --extra ${extra}`),
    ].join('');
    return { tool: 'uv', setup: [`uv sync${flags}`], ...testing(`uv run${flags} python`) };
  }
  if (folder.has('poetry.lock') || /^\[tool\.poetry\b/m.test(project)) {
    // Poetry installs into whichever environment is active, and that is often the checkout's.
    const apart = unsetCommand(['VIRTUAL_ENV', 'CONDA_PREFIX']);
    const tests = testing(`${apart} && poetry run python`);
    return { tool: 'Poetry', setup: [apart, 'poetry install'], ...tests };
  }
  const isPackage = folder.has('setup.py') || /^\[(project|build-system)\]/m.test(project);
  const wanted = [
    ...lists.map((list) => `-r ${list}`),
    ...(isPackage ? [extras.length > 0 ? `-e ".[${extras.join(',')}]"` : '-e .'] : []),
    ...(tests.includes('pytest') ? ['pytest'] : []),
  ];
  const install = wanted.length > 0 ? [`${VENV_PYTHON} -m pip install -q ${wanted.join(' ')}`] : [];
  const setup = [`${PYTHON} -m venv .venv`, ...install];
  return { tool: 'pip', setup, ...testing(VENV_PYTHON) };
};

const cargo: Ecosystem = (folder) => {
  if (!folder.has('Cargo.toml')) return undefined;
  const setup = folder.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch';
  return { tool: 'Cargo', setup: [setup], verify: ['cargo test --workspace'] };
};

const go: Ecosystem = (folder) =>
  folder.has('go.mod')
    ? { tool: 'Go', setup: ['go mod download'], verify: ['go test ./...'] }
    : undefined;

const ECOSYSTEMS = [node, python, cargo, go];

/**
 * Folders that hold documentation, examples or third-party code, and so are not searched for
 * projects.
 */
const ASIDE = /^(\..*|docs?|examples?|samples?|fixtures?|vendor|third_party|templates?)$/;

/** The tools that the repository is built with, and their commands: at the top, or else one folder down. */
export async function recognise({ git, checkout }: Repository) {
  const tracked = await git.list(['ls-tree', '-r', '-z', '--name-only', 'HEAD']);
  const read = (path: string) => {
    const file = join(checkout, path);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  };
  const projectsIn = (name: string) => {
    const prefix = name === '.' ? '' : `${name}/`;
    const paths = tracked.flatMap((p) => (p.startsWith(prefix) ? p.slice(prefix.length) : []));
    const known = new Set(paths);
    const folder: Folder = {
      paths,
      has: (path) => known.has(path),
      read: (path) => (known.has(path) ? read(join(name, path)) : ''),
    };
    return ECOSYSTEMS.flatMap((ecosystem) => ecosystem(folder) ?? []).map((p) => ({ ...p, name }));
  };
  const below = () => {
    const names = unique(tracked.flatMap((path) => /^[^/]+(?=\/)/.exec(path) ?? []));
    const found = names.filter((name) => !ASIDE.test(name)).flatMap(projectsIn);
    return unique(found.map(({ name }) => name)).length > MOST_FOLDERS ? [] : found;
  };
  const atTheTop = projectsIn('.');
  // A package.json that only installs a formatter must not hide the projects beneath it.
  const isWhole = atTheTop.some(({ verify }) => verify.length > 0);
  const projects = isWhole
    ? atTheTop
    : [...atTheTop, ...below().filter((p) => p.verify.length > 0 || atTheTop.length === 0)];
  const line = (key: 'setup' | 'verify') =>
    inFolders(projects.filter((p) => p[key].length > 0).map((p) => [p.name, p[key].join(' && ')]));
  const tools = unique(projects.map(({ tool }) => tool));
  const ci = ciChecks(tracked, read);
  // `setup` prepares only the projects' folders, so CI's checks in any other would fail.
  const checks = unique(['.', ...projects.map(({ name }) => name)]).map(
    (name): [string, string] => {
      const here = projects.filter((project) => project.name === name);
      const python = here.find((project) => project.python)?.python;
      const commands = ci.flatMap(({ folder, command }) =>
        folder !== name
          ? []
          : python
            ? command.replace(PYTHON_TOOL, () => `${python} -m `)
            : command,
      );
      return [
        name,
        withCiChecks(
          here.flatMap(({ verify }) => verify),
          commands,
        ).join(' && '),
      ];
    },
  );
  const verify = inFolders(checks.filter(([, command]) => command));
  return {
    tools,
    setup: line('setup'),
    verify,
    verifyWithoutCi: ci.length > 0 ? line('verify') : verify,
  };
}

const PYTHON_TOOL =
  /^((uv|poetry) run( --\S+)* |python3? -m )?(?=ruff|black|isort|mypy|pyright|flake8|pylint|pytest)/;
