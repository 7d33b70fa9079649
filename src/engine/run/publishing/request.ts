import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitsBetween } from '../../git/changes';
import type { Run } from '../context/run';
import { inPlanOrder } from '../landing/history';
import { observe } from '../view/observe';
import { renderPullRequestBody } from '../view/report';
import type { TaskView } from '../view/run-view';
import { addressNamed, nameOf, viewRepository, type Address } from './github';

// GitHub refuses a pull request whose title or body is too long.

const TITLE_CHARACTERS = 256;
/** Counted in bytes here, which are never fewer than GitHub's characters. */
const BODY_CHARACTERS = 65_536;
const CUT = '\n\nThe rest is too long for GitHub. It is in the report of the run.\n';

function fitTitle(title: string, suffix: string): string {
  const [characters, room] = [[...title], Math.max(1, TITLE_CHARACTERS - [...suffix].length)];
  return (characters.length > room ? `${characters.slice(0, room - 1).join('')}…` : title) + suffix;
}

/** Cuts between lines, so that no row of a table and no code span is left open. */
function fitBody(body: string): string {
  const bytes = Buffer.from(body);
  if (bytes.length <= BODY_CHARACTERS) return body;
  const end = bytes.lastIndexOf('\n', BODY_CHARACTERS - CUT.length);
  return bytes.toString('utf8', 0, Math.max(0, end)) + CUT;
}

export interface Branch {
  name: string;
  sha: string;
  /** Whether this branch only merges several blockers' branches, and has no pull request. */
  combines?: boolean;
}

/** One pull request to open. */
export interface Request {
  workstream: string | null;
  head: Branch;
  /** Null for the branch that the run started from. */
  base: Branch | null;
  draft?: boolean;
}

/** The remote to push to, its address, and the repository that it is a fork of. */
export interface Route {
  remote: string;
  home: Address | null;
  upstream?: string;
  /** Whether an organization owns `home`. */
  isInOrganization?: boolean;
}

/** Null after a detached HEAD, where gh takes the repository's default branch. */
export const targetOf = ({ state }: Run, { base }: Request) => base?.name ?? state.spec.baseBranch;

/** The arguments with which `gh` opens the pull request. It also writes the body to the file that they name. */
export async function ghArguments(run: Run, request: Request, route: Route): Promise<string[]> {
  const { workstream, head } = request;
  const view = observe(run.folder, run.state, { live: true });
  const body = join(run.folder, `pull-request-${head.name.split('/').at(-1)}.md`);
  const report = renderPullRequestBody(view, await tasksIn(run, request, view.tasks));
  writeFileSync(body, fitBody(report));
  const { home } = route;
  // A blocker's branch is only in the fork, so what is stacked on it opens there.
  const upstream = request.base ? undefined : route.upstream;
  const options = {
    repo: upstream ?? (home && nameOf(home)),
    head: upstream && home ? `${home.owner}:${head.name}` : head.name,
    base: targetOf(run, request),
    title: fitTitle(view.spec.title, workstream ? `: ${workstream}` : ''),
    'body-file': body,
  };
  if (upstream && home && route.isInOrganization) {
    // `gh pr create` cannot name an organization's fork as the head, and the REST API can.
    const parent = addressNamed(upstream);
    const base = options.base ?? (await viewRepository(run.git.cwd, parent)).defaultBranchRef.name;
    const fields = {
      head: options.head,
      head_repo: `${home.owner}/${home.name}`,
      base,
      title: options.title,
    };
    return [
      ...['api', `repos/${parent.owner}/${parent.name}/pulls`, `--hostname=${parent.host}`],
      ...Object.entries(fields).map(([key, value]) => `--raw-field=${key}=${value}`),
      ...[`--field=body=@${body}`, `--field=draft=${request.draft ?? false}`, '--jq=.html_url'],
    ];
  }
  const flags = Object.entries(options).flatMap(([key, value]) =>
    value ? `--${key}=${value}` : [],
  );
  return ['pr', 'create', ...flags, ...(request.draft ? ['--draft'] : [])];
}

/** A workstream's tasks, with the ids that their commits have on its own branch. */
async function tasksIn(run: Run, { workstream, head, base }: Request, tasks: TaskView[]) {
  if (workstream === null) return tasks;
  const landed = inPlanOrder(run.state).flatMap(({ task, landed }) =>
    task.workstream === workstream ? landed : [],
  );
  const copies = await commitsBetween(run.git, base?.sha ?? run.state.spec.baseSha, head.sha);
  const copyOf = (sha: string) =>
    (copies.length === landed.length && copies[landed.indexOf(sha)]?.sha) || [];
  return tasks
    .filter((task) => task.workstream === workstream)
    .map((task) => ({ ...task, commits: task.commits.flatMap(copyOf) }));
}
