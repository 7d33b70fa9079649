// The rules on imports, which `npm run lint` enforces. Type-only imports count too.

const FRONT_ENDS = ['extension', 'server', 'cli'];

/** The engine's folders, from low to high. Each may import only those before it. */
const LAYERS = [
  'base',
  'platform',
  'plan',
  'git',
  'agents',
  'jobs',
  'advice',
  'run/core',
  'run/storage',
  'run/view',
  'run/context',
  'run/worktrees',
  'run/conflicts',
  'run/landing',
  'run/merging',
  'run/publishing',
  'run/proposing',
  'run/setting-up',
  'run/driver',
  'run/operations',
  'api',
];

const anyOf = (names) => `(${names.join('|')})`;
const engine = (...folders) => `^src/engine/${anyOf(folders)}/`;
const api = (...entries) => `^src/engine/api/${anyOf(entries)}\\.ts$`;
/** Packages and Node's own modules, by name. */
const modules = (...names) => `(^|node_modules/(@types/)?)${anyOf(names)}(/|$)`;
const rule = (name, comment, match) => ({ name, comment, severity: 'error', ...match });

const FRONT_END = `^src/${anyOf(FRONT_ENDS)}/`;
const LIBRARY_ENTRY = '^src/engine/index\\.ts$';
const RUNS_SOMETHING = [
  engine('git', 'jobs', 'run'),
  modules('child_process', 'execa', 'simple-git'),
];
const PURE = engine('base', 'plan(?!/disk/)', 'run/core');
/** All else that pure code may import. A list of what is allowed also rules out indirect I/O. */
const WITHOUT_IO = [
  '^schemas/',
  // It only describes a job and its outcome.
  '^src/engine/jobs/job\\.ts$',
  modules(
    'assert',
    'path',
    'crypto',
    'ajv',
    'yaml',
    'braces',
    'fastest-levenshtein',
    '@lezer/markdown',
    'jsonc-parser',
  ),
];

export default {
  forbidden: [
    rule('engine-boundary', "Front ends and the library import only the API's entry modules.", {
      from: { path: [FRONT_END, LIBRARY_ENTRY] },
      to: { path: '^src/engine/', pathNot: api('basics', 'log', 'plans', 'runs') },
    }),
    rule('light-entries', 'Only the entry for runs may reach git, jobs or processes.', {
      from: { path: api('basics', 'log', 'plans') },
      to: { path: RUNS_SOMETHING, reachable: true },
    }),
    rule('engine-knows-no-front-end', 'The engine also runs as a library, with no editor.', {
      from: { path: '^src/engine/' },
      to: { path: [FRONT_END, modules('vscode', 'vscode-language[^/]*', 'vscode-jsonrpc')] },
    }),
    rule('front-ends-apart', "Front ends share only the engine and the server's protocol.ts.", {
      from: { path: FRONT_END },
      to: { path: FRONT_END, pathNot: ['^src/$1/', '^src/server/protocol\\.ts$'] },
    }),
    rule('vscode-in-extension', 'The server and the command line work without VS Code.', {
      from: { path: FRONT_END, pathNot: '^src/extension/' },
      to: { path: modules('vscode', 'vscode-languageclient') },
    }),
    rule('server-runs-nothing', 'The server also works in an untrusted workspace.', {
      from: { path: '^src/server/' },
      to: { path: RUNS_SOMETHING, reachable: true },
    }),
    rule('pure', 'base/, plan/ and run/core/ do no I/O. plan/disk/ reads files for them.', {
      from: { path: PURE },
      to: { pathNot: [PURE, ...WITHOUT_IO] },
    }),
    rule('no-file-cycle', 'Move what both files need to a third.', {
      from: {},
      to: { circular: true },
    }),
    rule('no-folder-cycle', 'Move what both folders need to a third.', {
      scope: 'folder',
      from: { path: '^src/' },
      to: { circular: true },
    }),
    ...LAYERS.map((layer, index) =>
      rule('layer-order', 'A folder of the engine imports only those before it in LAYERS.', {
        from: { path: engine(layer) },
        to: { path: '^src/engine/', pathNot: engine(...LAYERS.slice(0, index + 1)) },
      }),
    ),
    rule('unlisted-folder', 'Add the folder to LAYERS in .dependency-cruiser.mjs.', {
      from: {},
      // A rule on a module needs a number of dependents. This is the highest that it can name.
      module: {
        path: '^src/',
        pathNot: [FRONT_END, engine(...LAYERS), LIBRARY_ENTRY],
        numberOfDependentsLessThan: 100,
      },
    }),
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
