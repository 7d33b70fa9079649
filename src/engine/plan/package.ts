// In a monorepo, a package may have plans of its own, whose paths and commands are relative to it.
import { posix } from 'node:path';
import type { Graph, PlanContext } from './graph/graph';
import { isOutsideRepository, normalizePath } from './paths';
import type { Plan } from './plan';

/** A planning tool's folder marks the folder that the tool was run in. */
const TOOL_FOLDER =
  /^(\.specify|\.kiro|openspec|\.planning|\.taskmaster|conductor|\.?_?bmad[\w-]*)\/$/;
const PACKAGE_FILE =
  /^(package\.json|pyproject\.toml|setup\.py|Gemfile|composer\.json|Cargo\.toml|go\.mod|mix\.exs|pubspec\.yaml|pom\.xml|CMakeLists\.txt|build\.gradle(\.kts)?|.*\.[cf]sproj)$/;

/** Whether a folder with these entries is the top of a package. */
export const isPackage = (names: string[]) => names.some((name) => PACKAGE_FILE.test(name));

/** The package that holds the plan, if the plan's paths fit it better than the repository's root. */
export function packageOf(plan: Plan, { planPath = '', files }: PlanContext): string | undefined {
  if (!files) return undefined;
  const isToolRoot = (folder: string) => files.list(folder).some((name) => TOOL_FOLDER.test(name));
  const folder = prefixesOf(posix.dirname(planPath)).findLast(
    (each) => isToolRoot(each) || isPackage(files.list(each)),
  );
  // The folder's name is quoted into shell commands, so it must have no characters that expand.
  if (!folder || /["$`\\%!]/.test(folder)) return undefined;
  const paths = plan.tasks.flatMap((task) => task.files.map(({ path }) => normalizePath(path)));
  /** How many of the paths' files and folders exist under `top`. */
  const fit = (top: string) =>
    paths
      .filter((path) => !isOutsideRepository(path))
      .flatMap(prefixesOf)
      .filter((path) => files.exists(posix.join(top, path))).length;
  const lead = fit(folder) - fit('');
  return lead > 0 || (lead === 0 && isToolRoot(folder)) ? folder : undefined;
}

/** For `a/b`, these are `a` and `a/b`. */
const prefixesOf = (path: string) =>
  path
    .split('/')
    .flatMap((name, at, names) => (name && name !== '.' ? names.slice(0, at + 1).join('/') : []));

/**
 * Makes the plan's paths and checks relative to the repository. A path that already starts with the
 * package's folder is unchanged.
 */
export function withPathsUnder(folder: string, plan: Plan): Plan {
  const moved = (written: string) => {
    const path = normalizePath(written);
    const isWhole = path.startsWith(`${folder}/`) || (isOutsideRepository(path) && path[0] !== '.');
    return isWhole ? written : posix.join(folder, path);
  };
  const tasks = plan.tasks.map((task) => ({
    ...task,
    files: task.files.map((file) => ({ ...file, path: moved(file.path) })),
    checks: task.checks?.map((check) => ({
      ...check,
      value: check.value && `cd "./${folder}" && ${check.value}`,
    })),
  }));
  return { ...plan, tasks };
}

/** Makes each task's scripts start in the package's folder. */
export const withCommandsIn = (folder: string, graph: Graph) => ({
  ...graph,
  packageFolder: folder,
  tasks: graph.tasks.map((task) => ({
    ...task,
    scripts: task.scripts.map((script) => ({
      ...script,
      code: `cd "./${folder}" || exit\n${script.code}`,
    })),
  })),
});
