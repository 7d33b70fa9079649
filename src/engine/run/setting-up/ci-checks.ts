// Finds the checks that a project's own CI runs, so that `verify` can run them too.
import { posix } from 'node:path';
import { unique } from '../../base/collections';
import { fieldsOf, type Fields } from '../../base/json';
import { readYaml } from '../../base/yaml/source';

const CI_FILE =
  /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config|\.travis|azure-pipelines|bitbucket-pipelines)\.ya?ml$/;

const TARGET = String.raw`(lint|test|type-?check|types|tsc|check|verify|build|vet|ci|(format|fmt|prettier)[:-]check)([:-][\w:-]+)?`;

/**
 * Only commands that are known to be checks are taken, because a workflow also installs, deploys
 * and publishes.
 */
const CHECKS = [
  String.raw`((npm|pnpm|yarn|bun)( -r)? run|npm(?= test)|pnpm( -r)?|yarn|make|just|composer) ${TARGET}`,
  String.raw`(npx|pnpm( exec)?|yarn|bunx) (tsc|eslint|vitest run|jest|biome (ci|check|lint)|prettier( \S+)* --check)`,
  String.raw`((uv|poetry) run( --\S+)* |python3? -m )?(ruff check|(ruff format|black|isort)( \S+)* --check|mypy|pyright|flake8|pylint|pytest)`,
  String.raw`cargo (clippy|check|test|fmt( \S+)* --check)`,
  String.raw`go (vet|build|test)|golangci-lint run|staticcheck`,
  String.raw`bundle exec (rubocop|rspec|rake test)|mix (test|credo|format --check-formatted)|dotnet (build|test)`,
  String.raw`(\./gradlew|gradle|\./mvnw|mvn)( -\S+)* (check|test|verify)`,
].map((pattern) => new RegExp(`^(${pattern})( |$)`));

/** A command that needs CI's variables or a shell's syntax, changes files, or reaches other systems. */
const UNSUITABLE =
  /[$`|;<>&\\]|\b(e2e|integration|browser|playwright|cypress|docker|image|deploy|publish|release|push|upload|install|fix|write|update|watch)\b/i;

export interface CiCheck {
  /** Where it runs, relative to the repository's root. */
  folder: string;
  command: string;
}

/** The checks in the repository's CI files, in the order in which they are written. */
export function ciChecks(tracked: string[], read: (path: string) => string): CiCheck[] {
  return tracked
    .filter((path) => CI_FILE.test(path))
    .flatMap((path) => {
      const text = read(path);
      const { data } = readYaml(text, { start: 0, end: text.length });
      return runsOnChanges(fieldsOf(data)) ? checksIn(data, '.') : [];
    });
}

/** A workflow that only runs on a schedule, a tag or a release does not gate ordinary changes. */
function runsOnChanges({ on }: Fields): boolean {
  if (on === undefined) return true;
  const events =
    typeof on === 'string' || Array.isArray(on) ? [on].flat() : Object.keys(fieldsOf(on));
  const { tags, branches } = fieldsOf(fieldsOf(on).push);
  return events.some((event) =>
    event === 'push'
      ? !tags || branches
      : /^(pull_request|merge_group|workflow_call)/.test(String(event)),
  );
}

/** CI systems nest their steps differently, but all name a step's script with one of a few keys. */
function checksIn(node: unknown, outer: string): CiCheck[] {
  if (Array.isArray(node)) return node.flatMap((item) => checksIn(item, outer));
  const fields = fieldsOf(node);
  // A job with services needs a database or the like, and one that may fail gates nothing.
  if (fields.services || fields['continue-on-error'] || fields.allow_failure) return [];
  const given =
    fields['working-directory'] ?? fieldsOf(fieldsOf(fields.defaults).run)['working-directory'];
  const folder = typeof given === 'string' ? posix.join(given, '.').replace(/\/$/, '') : outer;
  return Object.entries(fields).flatMap(([key, value]) => {
    const isScript = ['run', 'script', 'command'].includes(key);
    const lines = [value].flat().filter((line) => typeof line === 'string');
    return isScript && lines.length > 0
      ? checksOf(lines.join('\n'), folder)
      : checksIn(value, folder);
  });
}

function checksOf(script: string, folder: string): CiCheck[] {
  const commands = script
    .replace(/\\\r?\n/g, ' ')
    .split(/\n|&&/)
    .map((line) =>
      line
        .replace(/\s+#.*/, '')
        .trim()
        .replace(/\s+/g, ' '),
    );
  return commands.flatMap((command) => {
    if (command.startsWith('cd '))
      folder = posix.join(folder, command.slice(3), '.').replace(/\/$/, '');
    const isCheck = CHECKS.some((pattern) => pattern.test(command)) && !UNSUITABLE.test(command);
    return isCheck ? { folder, command } : [];
  });
}

const TESTS = /\b(test|pytest|unittest|jest|vitest|rspec)\b/;

/** `npm run lint` and `npm lint` are one check, as are all the ways to run the tests. */
const keyOf = (command: string) =>
  TESTS.test(command) ? 'test' : command.replace(/^(npm|pnpm|yarn|bun)( -r)?( run)? (\S+).*/, '$4');

/** A project's own checks with those of its CI that they lack. The tests, which are slowest, stay last. */
export function withCiChecks(own: string[], ci: string[]): string[] {
  const known = new Set(own.map(keyOf));
  const all = [...own, ...unique(ci).filter((command) => !known.has(keyOf(command)))];
  return [
    ...all.filter((command) => !TESTS.test(command)),
    ...all.filter((command) => TESTS.test(command)),
  ];
}
