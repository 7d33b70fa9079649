import { basename } from 'node:path';
import { changesBetween } from '../../git/changes';
import type { Git } from '../../git/git';

/** For each ecosystem, the command that installs what a lockfile pins. The first found counts. */
export const INSTALLERS: Record<string, string>[] = [
  {
    'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
    'yarn.lock': 'yarn install --frozen-lockfile',
    'bun.lock': 'bun install --frozen-lockfile',
    'bun.lockb': 'bun install --frozen-lockfile',
    'package-lock.json': 'npm ci',
    'npm-shrinkwrap.json': 'npm ci',
  },
  {
    'uv.lock': 'uv sync --frozen',
    'poetry.lock': 'poetry install',
    'Pipfile.lock': 'pipenv sync --dev',
  },
  { 'Gemfile.lock': 'bundle install' },
  { 'composer.lock': 'composer install' },
  { 'Cargo.lock': 'cargo fetch --locked' },
  { 'go.sum': 'go mod download' },
  { 'mix.lock': 'mix deps.get' },
  { 'pubspec.lock': 'dart pub get' },
  { 'packages.lock.json': 'dotnet restore --locked-mode' },
  { 'Package.resolved': 'swift package resolve' },
];

const LOCKFILES = new Set(INSTALLERS.flatMap((installers) => Object.keys(installers)));

export const isLockfile = (path: string) => LOCKFILES.has(basename(path));

const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|requirements.*\.(txt|in)|environment\.ya?ml|Pipfile|Gemfile|Podfile|composer\.json|Cargo\.toml|go\.(mod|work)|mix\.exs|pubspec\.yaml|Package\.swift|pom\.xml|.*\.(gradle(\.kts)?|[cf]sproj|gemspec|prisma|patch|lock|lockfile)|\.gitmodules)$/;

/** Whether `setup` would have other work to do at `to` than it had at `from`. */
export const dependenciesChanged = async (git: Git, from: string, to: string) =>
  (await changesBetween(git, from, to))
    .map(({ path }) => basename(path))
    .some((name) => LOCKFILES.has(name) || MANIFEST.test(name));
