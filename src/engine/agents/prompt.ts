import { slice, type Span } from '../base/text';
import type { GraphTask } from '../plan/graph/graph';
import type { AgentWork } from './agent';

export interface PromptParts {
  planText: string;
  shared: Span[];
  task: GraphTask;
  /** The paths that its workstream may change, if it has one with a known scope. */
  scope: string[] | null;
  /** What the tasks that it needs have landed. */
  landed: { id: string; name: string; files: string[] }[];
  sharedWorktree: boolean;
  /** Why the last attempt failed, with its output. */
  failure?: string;
}

const MOST_FILES_LISTED = 50;

export function buildPrompt(parts: PromptParts): string {
  const { planText, shared, task, scope, landed, failure } = parts;
  // A task that stands for a whole plan holds the shared text already.
  const context = [...shared, ...task.context]
    .filter(({ start, end }) => start < task.body.start || end > task.body.end)
    .map((span) => slice(planText, span).trim())
    .filter(Boolean);
  const holdsHeading = task.body.start <= task.heading.start;
  const title = holdsHeading ? [] : [slice(planText, task.heading).trim()];
  return [
    `Carry out one task of an implementation plan: task ${task.id}, "${task.name}".`,
    section('plan-context', context.join('\n\n')),
    section('task', [...title, slice(planText, task.body).trim()].join('\n\n')),
    section(
      'files',
      bullets([
        listed('To create or change', task.writes),
        listed('To read', task.reads),
        listed('Change nothing outside', scope ?? []),
      ]),
    ),
    section(
      'already-landed',
      bullets(landed.map(({ id, name, files }) => describeLanded(`Task ${id}, "${name}"`, files))),
    ),
    section('previous-attempt-failed', failure?.trim() ?? ''),
    section('rules', bullets(rules(parts))),
  ]
    .filter(Boolean)
    .join('\n\n')
    .concat('\n');
}

export const withRole = ({ role, prompt }: AgentWork) =>
  role ? `Your role: ${role}.\n\n${prompt}` : prompt;

function rules({ sharedWorktree, failure }: PromptParts): string[] {
  return [
    'Do this task and no other. The rest of the plan is given to other agents, some of them working now.',
    'The plan is approved and nobody can answer a question. Do not hand it to a skill or agent that executes whole plans.',
    'Work in the current directory, a git worktree. Read a path into another checkout of this repository as the same path here.',
    sharedWorktree
      ? 'Other agents share this worktree. Leave their changes alone, and run no git command that writes (add, commit, checkout, restore, reset, stash, clean), even where the task says to. Your changes are committed for you.'
      : 'Commit where the task says to, if you are able. What you leave uncommitted is committed for you. Do not switch branches, merge, rebase, stash or push.',
    'Do not tick boxes in the plan file.',
    'If you need a port, add $PLANLOOM_SLOT to its number. Whatever you leave running is stopped.',
    failure ? 'Mend the cause of the failure above. Do not weaken a check to make it pass.' : '',
    'End with a short account of what you did, and of anything you could not do.',
  ];
}

const section = (tag: string, text: string) => text && `<${tag}>\n${text}\n</${tag}>`;

const bullets = (items: string[]) => items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');

const listed = (label: string, paths: string[]) =>
  paths.length > 0 ? `${label}: ${paths.join(', ')}` : '';

function describeLanded(label: string, files: string[]): string {
  const more = files.length - MOST_FILES_LISTED;
  const shown = more > 0 ? [...files.slice(0, MOST_FILES_LISTED), `and ${more} more`] : files;
  return listed(label, shown) || `${label}: no changes`;
}
