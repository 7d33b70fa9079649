import { bullets, document } from '../base/markdown';
import { slice, type Span } from '../base/text';
import { rowsOf } from '../base/words';
import type { GraphTask } from '../plan/graph/graph';
import type { AgentWork } from './agent';

export interface TaskText {
  planText: string;
  shared: Span[];
  task: GraphTask;
}

interface PromptParts extends TaskText {
  /** The paths that its workstream may change, if it has one with a known scope. */
  scope: string[] | null;
  /** The work of the task's dependencies, with the notes that their agents left for it. */
  landed: { id: string; name: string; files: string[]; notes?: string }[];
  /** The task's dependencies that the user left out of the run. */
  leftOut?: { id: string; name: string }[];
  sharedWorktree: boolean;
  /** Why the last attempt failed, with its output. */
  failure?: string;
  /** Where the plan and the spec files beside it can be read. */
  documents?: string[];
  verify?: string;
}

export function taskSections({ planText, shared, task }: TaskText): string[] {
  // When the task is the whole plan, its body already contains the shared text.
  const context = [...shared, ...task.context]
    .filter(({ start, end }) => start < task.body.start || end > task.body.end)
    .map((span) => slice(planText, span).trim())
    .filter(Boolean);
  const holdsHeading = task.body.start <= task.heading.start;
  const title = holdsHeading ? [] : [slice(planText, task.heading).trim()];
  return [
    section('plan-context', context.join('\n\n')),
    section('task', [...title, slice(planText, task.body).trim()].join('\n\n')),
  ];
}

export function buildPrompt(parts: PromptParts): string {
  const { task, scope, landed, leftOut = [], documents = [], failure } = parts;
  const label = ({ id, name }: { id: string; name: string }) => `Task ${id}, "${name}"`;
  return document(
    `Carry out one task of an implementation plan: task ${task.id}, "${task.name}".`,
    ...taskSections(parts),
    section(
      'files',
      bullets([
        listed('To create or change', task.writes),
        listed('To read', task.reads),
        listed('Change nothing outside', scope ?? []),
        listed('The whole plan, and the documents beside it', documents),
      ]),
    ),
    section(
      'already-landed',
      bullets(landed.map((need) => describeLanded(label(need), need.files))),
    ),
    section(
      'notes-for-you',
      bullets(landed.map((need) => (need.notes ? `${label(need)}: ${need.notes}` : ''))),
    ),
    section(
      'left-out',
      bullets(
        leftOut.map((need) => `${label(need)} was skipped by the user. Do without its work.`),
      ),
    ),
    section('previous-attempt-failed', failure?.trim() ?? ''),
    section('rules', bullets(rules(parts))),
  );
}

/**
 * Appends the conversation so far to the first prompt, for an agent that cannot resume the session.
 */
export function withExchange(prompt: string, turns: { message: string; answer: string }[]): string {
  const exchange = turns.flatMap(({ message, answer }) => [
    section('message-to-you', message),
    section('your-answer', answer),
  ]);
  return document(prompt.trimEnd(), ...exchange);
}

export const REMINDER = 'End with the closing report, as before.';

export const withRole = ({ role, prompt }: AgentWork) =>
  role ? `Your role: ${role}.\n\n${prompt}` : prompt;

function rules({ sharedWorktree, failure, verify }: PromptParts): string[] {
  return [
    'Do this task and no other. The rest of the plan is given to other agents, some of them working now.',
    'The plan is approved. Do not hand it to a skill or agent that executes whole plans.',
    'Work in the current directory, a git worktree. Read a path into another checkout of this repository as the same path here.',
    sharedWorktree
      ? 'Other agents share this worktree. Leave their changes alone, and run no git command that writes (add, commit, checkout, restore, reset, stash, clean), even where the task says to. Your changes are committed for you.'
      : 'Commit where the task says to, if you are able. What you leave uncommitted is committed for you. Do not switch branches, merge, rebase, stash or push.',
    'Do not tick boxes in the plan file.',
    'If you need a port, add $PLANLOOM_SLOT to its number. Whatever you leave running is stopped.',
    failure ? 'Mend the cause of the failure above. Do not weaken a check to make it pass.' : '',
    verify ? `Before your work lands, this command must pass: ${verify}` : '',
    // The template is deliberately invalid JSON, so that an echo of the prompt is not read as a
    // report.
    'End your final message with a closing report, as one line of JSON: {"task_status": "done" or "question" or "blocked", "message": TEXT, "concerns": [TEXT], "notes": TEXT, "commit_message": TEXT}. Only task_status is required.',
    'Say "done" only if all of the task is there, with no stub and no skipped test. Say "question" if you need an answer, and "blocked" if you cannot go on or a person must do a step: a person then reads your message, and you carry on here. Put doubts under "concerns", and what later tasks must know under "notes".',
  ];
}

export const section = (tag: string, text: string) => text && `<${tag}>\n${text}\n</${tag}>`;

const listed = (label: string, paths: string[]) =>
  paths.length > 0 ? `${label}: ${paths.join(', ')}` : '';

const describeLanded = (label: string, files: string[]) =>
  listed(label, rowsOf(files, String)) || `${label}: no changes`;
