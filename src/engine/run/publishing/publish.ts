import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { branchRef } from '../../git/refs';
import { quoteCommand } from '../../platform/shell';
import { messageOf } from '../../refusal';
import { observe } from '../observe';
import { remoteOf } from '../proposing/machine';
import { renderPullRequestBody } from '../reports/run-report';
import type { Run } from '../run';
import type { Workspaces } from '../workspaces/workspaces';
import { createPullRequest } from './gh';
import { stackWorkstreams, type Request } from './stack';

/** Opens the pull requests that the approved plan asks for. The run succeeds whatever comes of it. */
export async function publish(run: Run, places: Workspaces): Promise<void> {
  const { prStrategy, overrides, push, workstreams } = run.state.spec;
  if (!prStrategy || overrides.noPullRequests) return;
  const stacked = prStrategy === 'one-per-workstream' && workstreams.length > 0;
  await run.orNote('No pull request was opened', async () => {
    const requests = stacked ? await stackWorkstreams(run, places) : bundled(run);
    await open(run, requests, push?.remote ?? null);
  });
}

function bundled({ state: { spec, tipSha } }: Run): Request[] {
  const head = { name: spec.branch, sha: tipSha };
  return tipSha === spec.baseSha ? [] : [{ workstream: null, head, base: null }];
}

/** With no `remote`, or after a failure, it notes the commands for what is left. Never forces. */
export async function open(run: Run, requests: Request[], remote: string | null): Promise<void> {
  let obstacle = remote ? null : 'Nothing was pushed, because gh or a remote is missing.';
  const commands: string[][] = [];
  for (const request of requests) {
    const { workstream, head, base } = request;
    if (run.state.pullRequests.some((opened) => opened.head === head.name)) continue;
    const branches = base ? [base, head] : [head];
    const target = base?.name ?? run.state.spec.baseBranch;
    const args = [
      'pr',
      'create',
      '--head',
      head.name,
      ...(target ? ['--base', target] : []),
      ...wording(run, request),
    ];
    if (remote && !obstacle) {
      try {
        // A base that is a blocker's branch went up with that blocker, and may have moved on.
        const fresh = branches.filter(({ name }) =>
          run.state.pullRequests.every((pr) => pr.head !== name),
        );
        const refspecs = fresh.map(({ name, sha }) => `${sha}:${branchRef(name)}`);
        await run.git.run(['push', '--no-follow-tags', remote, ...refspecs], { hooks: true });
        const url = await createPullRequest(run.git.cwd, args);
        run.record({
          event: 'run.pull_request_opened',
          workstream,
          head: head.name,
          base: target ?? '',
          url,
        });
        continue;
      } catch (error) {
        obstacle = `The pull request for ${head.name} was not opened. ${messageOf(error)}`;
      }
    }
    const to = remote ?? (await remoteOf(run.repository)) ?? 'origin';
    commands.push(['git', 'push', to, ...branches.map(({ name }) => name)], ['gh', ...args]);
  }
  if (commands.length > 0) {
    run.note([obstacle, 'To do it yourself:', ...commands.map(quoteCommand)].join('\n'));
  }
}

function wording(run: Run, { workstream, head }: Request): string[] {
  const view = observe(run.folder, run.state, { live: true });
  const tasks = view.tasks.filter((task) => workstream === null || task.workstream === workstream);
  const body = join(run.folder, `pull-request-${head.name.split('/').at(-1)}.md`);
  writeFileSync(body, renderPullRequestBody(view, tasks));
  const title = workstream ? `${view.spec.title}: ${workstream}` : view.spec.title;
  return [`--title=${title}`, '--body-file', body];
}
