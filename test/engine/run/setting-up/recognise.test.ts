import assert from 'node:assert/strict';
import { join } from 'node:path';
import { proposeInit } from '../../../../src/engine/run/operations/init';
import { scratchFolder, scratchRepo } from '../../../support/repo';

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

  it("includes local settings but not production's, with a cap", async () => {
    const repo = scratchRepo({ '.gitignore': '.env*\n' }, join(scratchFolder(), 'shop'));
    repo.write({ '.env': '', 'web/.env.local': '', '.env.production': '' });
    assert.deepEqual(await proposed(repo), {
      include: ['.env', '.env.local'],
      perRunUSD: 25,
    });
  });

  it('leaves alone what the config has, even at its default', async () => {
    const config =
      'budgets: { perSubagentUSD: 2 }\nplanloom: { verify: make, startEarly: false, worktrees: { root: .claude/worktrees } }\n';
    const repo = scratchRepo({ 'go.mod': '', 'guardrail.config.yaml': config });
    assert.deepEqual(await proposed(repo), { setup: 'go mod download', verifySlots: 2 });
  });
});
