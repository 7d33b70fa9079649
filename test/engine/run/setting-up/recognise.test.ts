import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { proposeInit, writeInit } from '../../../../src/engine/run/operations/init';
import { scratchRepo } from '../../../support/repo';

const manifest = (more = {}) => JSON.stringify({ scripts: { test: 'jest' }, ...more });
const proposed = async ({ root }) =>
  Object.fromEntries(
    (await proposeInit(root)).settings.map(({ key, value }) => [key.split('.').at(-1), value]),
  );

describe('what init proposes', () => {
  const pytest = { 'tests/test_a.py': '', 'pytest.ini': '' };
  const apart = 'unset VIRTUAL_ENV CONDA_PREFIX';
  for (const [title, files, setup, verify] of [
    [
      'npm',
      { 'package.json': `\uFEFF${manifest()}`, 'package-lock.json': '' },
      'npm ci',
      'npm test',
    ],
    [
      'npm with no lockfile and no real test',
      {
        'package.json': manifest({
          scripts: { test: 'echo "Error: no test specified" && exit 1' },
        }),
      },
      'npm install --no-package-lock',
      undefined,
    ],
    [
      'a test runner that would watch',
      { 'package.json': manifest({ scripts: { test: 'react-scripts test' } }), 'yarn.lock': '' },
      'yarn install --frozen-lockfile',
      'yarn test --watchAll=false --watch=false',
    ],
    [
      'a pnpm workspace',
      {
        'package.json': '{}',
        'pnpm-lock.yaml': '',
        'pnpm-workspace.yaml': '',
        'packages/a/package.json': manifest({ scripts: { build: 'tsc', test: 'vitest' } }),
      },
      'pnpm install --frozen-lockfile',
      'pnpm -r run build && pnpm -r run test',
    ],
    [
      'yarn 2 or later',
      { 'package.json': manifest(), 'yarn.lock': '', '.yarnrc.yml': '' },
      'yarn install --immutable',
      'yarn test',
    ],
    [
      'uv',
      {
        'pyproject.toml': '[project.optional-dependencies]\r\ndev = ["pytest"]\r\n',
        'uv.lock': '',
        ...pytest,
      },
      'uv sync --frozen --extra dev',
      'uv run --frozen --extra dev python -m pytest',
    ],
    [
      'Poetry',
      { 'pyproject.toml': '[tool.poetry]\n', ...pytest },
      `${apart} && poetry install`,
      `${apart} && poetry run python -m pytest`,
    ],
    [
      'Cargo',
      { 'Cargo.toml': '', 'Cargo.lock': '' },
      'cargo fetch --locked',
      'cargo test --workspace',
    ],
    ['Go', { 'go.mod': '' }, 'go mod download', 'go test ./...'],
    [
      'projects one folder down',
      {
        'api/go.mod': '',
        'web/package.json': manifest(),
        'web/package-lock.json': '',
        'docs/go.mod': '',
      },
      'cd api && go mod download && cd ../web && npm ci',
      'cd api && go test ./... && cd ../web && npm test',
    ],
    ['another lockfile', { 'Gemfile.lock': '' }, 'bundle install', undefined],
  ]) {
    it(`for ${title}`, async () => {
      const settings = await proposed(scratchRepo(files));
      assert.deepEqual([settings.setup, settings.verify], [setup, verify]);
      assert.deepEqual(
        [settings.verifySlots, settings.startEarly],
        verify ? [2, true] : [undefined, undefined],
      );
    });
  }

  it("includes local settings one by one, and none of a deployment's", async () => {
    const repo = scratchRepo({ '.gitignore': '.env*\n' });
    repo.write({
      ...{ '.env': '', 'web/.env.local': '', 'products/.env': '# APP_ENV=production\n' },
      ...{ '.env.production': '', '.env.local.production': '', '.env.eu-west': '' },
      ...{
        'deploy/production/.env': '',
        'envs/eu-prod/.env': '',
        'api/.env': 'NODE_ENV="production"\n',
      },
    });
    symlinkSync('../.env.production', repo.path('web/.env'));
    assert.deepEqual((await proposed(repo)).include, [
      '/.env',
      '/products/.env',
      '/web/.env.local',
    ]);
  });

  it("adds the checks of the project's CI, and none of its other commands", async () => {
    const ci = `
on: [push, pull_request]
jobs:
  checks:
    steps:
      - run: npm ci
      - run: |
          npm run test:coverage
          npm run lint && npx tsc --noEmit # types
          npm run lint:fix
          npm run build -- --base \${{ vars.BASE }}
      - run: npm run deploy
      - { run: npm run check:links, continue-on-error: true }
      - { run: npm run check:site, working-directory: docs }
  database:
    services: { db: { image: postgres } }
    steps: [{ run: make check-db }]
`;
    const repo = scratchRepo({
      'package.json': manifest(),
      '.github/workflows/ci.yml': ci,
      '.github/workflows/tag.yml':
        'on: { push: { tags: [v*] } }\njobs: { a: { steps: [{ run: make build }] } }',
    });
    assert.equal((await proposed(repo)).verify, 'npm run lint && npx tsc --noEmit && npm test');
    const python = scratchRepo({
      ...{ 'pyproject.toml': '[tool.uv]\n', ...pytest },
      '.gitlab-ci.yml': 'lint:\n  script:\n    - ruff check .\n    - uv run mypy src\n',
    });
    assert.equal(
      (await proposed(python)).verify,
      ['ruff check .', 'mypy src', 'pytest'].map((tool) => `uv run python -m ${tool}`).join(' && '),
    );
  });

  it('proposes repair, and a final review by the agent in use', async () => {
    const having = (planloom) =>
      proposed(scratchRepo({ 'guardrail.config.yaml': JSON.stringify({ planloom }) }));
    const fresh = await having({ agent: 'codex' });
    assert.deepEqual(
      [fresh.repair, fresh.review, fresh.instructions],
      [true, { agent: 'codex', final: true, tasks: false }, ['AGENTS.md']],
    );
    assert.equal((await having({ review: { agent: 'claude' } })).final, true);
    assert.equal((await having({ review: { agent: 'human' } })).final, undefined);
  });

  it("adds the instructions once, in the file's own line endings", async () => {
    const repo = scratchRepo({ 'AGENTS.md': '# Ours\r\nBe brief.', 'CLAUDE.md': '@AGENTS.md\n' });
    writeInit(await proposeInit(repo.root));
    assert.match(
      readFileSync(repo.path('AGENTS.md'), 'utf8'),
      /^# Ours\r\nBe brief\.\r\n\r\n## Writing implementation plans\r\n/,
    );
    assert.equal(readFileSync(repo.path('CLAUDE.md'), 'utf8'), '@AGENTS.md\n');
    assert.equal((await proposed(repo)).instructions, undefined);
  });

  it('leaves alone what the config has, even at its default', async () => {
    const config =
      'budgets: { perSubagentUSD: 2 }\nplanloom: { verify: make, agent: shell, repair: false, review: { agent: human }, startEarly: false, worktrees: { root: .claude/worktrees } }\n';
    const repo = scratchRepo({ 'go.mod': '', 'guardrail.config.yaml': config });
    assert.deepEqual(await proposed(repo), { setup: 'go mod download', verifySlots: 2 });
  });
});
