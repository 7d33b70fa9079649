// What a task's agent is told. Each prompt is written for a model that has no other context.
import { bullets, document } from '../base/markdown';
import { slice, type Span } from '../base/text';
import { formatDuration, listOf, rowsOf } from '../base/words';
import type { GraphTask } from '../plan/graph/graph';
import type { AgentWork } from './agent';

/** What every prompt of a run says about its plan. */
export interface PlanParts {
  planText: string;
  /** Where the plan and the spec files beside it can be read. The plan is first. */
  documents?: string[];
  /** The package of a monorepo that the plan belongs to. */
  packageFolder?: string;
}

export interface TaskText extends PlanParts {
  shared: Span[];
  task: GraphTask;
  /** The later task that it lands together with. */
  landsWith?: Named;
}

export interface Named {
  id: string;
  name: string;
}

/** Another task, with the files that it changed or will change. */
export interface OtherTask extends Named {
  files: string[];
}

/** The work of other tasks that is in a worktree but has not landed. */
interface Borrowed {
  /** The tasks whose agents have finished, but whose checks have not. */
  finished?: OtherTask[];
  drafts?: OtherTask[];
}

type Notes = (Named & { text: string })[];

interface PromptParts extends TaskText, Borrowed {
  /** The paths that its workstream may change, if it has one with a known scope. */
  scope: string[] | null;
  /** Its direct dependencies that have landed. */
  landed: OtherTask[];
  /** What the agents of all the tasks that it builds on want it to know, in plan order. */
  notes?: Notes;
  /** Its dependencies that the user left out of the run. */
  leftOut?: Named[];
  /** The tasks whose work is not in its worktree. */
  others?: (OtherTask & { state: 'running' | 'finished' | 'stopped' | 'not started' })[];
  /** The earlier tasks that cannot land without it. */
  completes?: Named[];
  sharedWorktree: boolean;
  /** Set when an earlier attempt was abandoned. It says why that one failed, if it did. */
  failure?: string;
  setup?: string;
  verify?: string;
  timeoutMs?: number;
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
  const { task, scope, landed, leftOut = [], others = [], documents = [], failure } = parts;
  return document(
    `Carry out one task of an implementation plan: task ${task.id}, "${task.name}".`,
    describePackage(parts),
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
    explained(
      'already-landed',
      'Your worktree has the work of these tasks.',
      landed.map(withFiles),
    ),
    ...borrowedSections(parts),
    notesSection(parts.notes),
    section('left-out', bullets(leftOut.map(describeSkip))),
    explained(
      'other-tasks',
      'These tasks belong to other agents or to a person, and have not landed. Leave their files to them, except those that your own task lists.',
      rowsOf(others, ({ state, files, ...other }) =>
        files.length > 0
          ? `${label(other)} (${state}): ${listOf(files)}`
          : `${label(other)} (${state})`,
      ),
    ),
    failure === undefined
      ? ''
      : section('previous-attempt-failed', document(failure.trim(), STARTED_AGAIN).trimEnd()),
    section('checks', bullets(checks(parts))),
    section('rules', bullets(rules(parts))),
    section('how-to-end', bullets(CLOSING_REPORT)),
  );
}

const STARTED_AGAIN =
  'An earlier attempt at this task was abandoned, and you start afresh. Nothing of that attempt is in your worktree.';

function borrowedSections({ finished = [], drafts = [] }: Borrowed): string[] {
  return [
    explained(
      'not-landed-yet',
      'Your worktree also has the work of these tasks. Their agents have finished, but the work is still being checked and may change.',
      finished.map(withFiles),
    ),
    explained(
      'drafts',
      'These tasks are not finished. So that you can start, your worktree has drafts of their files, taken from the code in the plan. Use the drafts, but do not change them or copy from them. They never land: your work will be rebased on the real files and checked there. If a draft lacks something that you need, report its task under "needs".',
      drafts.map((draft) => listed(label(draft), draft.files)),
    ),
  ];
}

/** The most characters of notes that a prompt holds. Beyond that, the oldest notes are dropped. */
const LONGEST_NOTES = 60_000;

function notesSection(notes: Notes = []): string {
  let room = LONGEST_NOTES;
  const kept = notes.slice(notes.findLastIndex(({ text }) => (room -= text.length) < 0) + 1);
  return explained(
    'notes-for-you',
    'The agents of earlier tasks left these notes. Where a note and the plan differ, the note describes the code as it is.',
    kept.map((note) => `${label(note)}: ${note.text}`),
  );
}

function checks({ task, verify, landsWith, completes = [] }: PromptParts): string[] {
  return [
    verify ? `Before your work lands, this command must pass: ${verify}` : '',
    ...(task.checks ?? []).map((check) => `This task's own check must pass: ${check}`),
    landsWith
      ? `Your work lands together with ${label(landsWith)}, and is verified only once that task is done. A test that your task means to fail must still fail when you finish: do not implement what it tests, and do not skip it.`
      : '',
    ...completes.map(
      (other) =>
        `${label(other)} lands together with your task, and cannot pass without it. Its tests must pass when you finish.`,
    ),
    "Never weaken a check to make it pass. Unless the task says so, do not delete or skip a test, change what the checks run, or edit Planloom's config (guardrail.config.yaml).",
  ];
}

function rules({ sharedWorktree, scope, setup, timeoutMs }: PromptParts): string[] {
  return [
    'Do this task and no other. The plan is approved, so do not hand it to a skill or agent that executes whole plans.',
    'Work in the current directory, a git worktree. Read a path into another checkout of this repository as the same path here, except for the plan and the documents listed above: read those where they are.',
    `The plan may have missed a file. If the task cannot be done without changing one that is not listed, change it${scope?.length ? ', provided that it is within your scope' : ''}, and keep that change small.`,
    setup ? `The worktree is set up. This command has already run in it: ${setup}` : '',
    sharedWorktree
      ? 'Other agents share this worktree. Leave their changes alone, and run no git command that writes (add, commit, checkout, restore, reset, stash, clean), even where the task says to. Your changes are committed for you.'
      : 'Commit where the task says to, if you are able. What you leave uncommitted is committed for you. Do not switch branches, merge, rebase, stash or push.',
    'Do not tick boxes or change a status in the plan file.',
    'If you need a port, add $PLANLOOM_SLOT to its number. Whatever you leave running is stopped.',
    timeoutMs
      ? `Your time limit is ${formatDuration(timeoutMs)} for each turn. After that you are stopped, and the turn has failed.`
      : '',
  ];
}

// The template is deliberately invalid JSON, so that an echo of the prompt is not read as a report.
const CLOSING_REPORT = [
  'End your final message with a closing report, as one line of JSON: {"task_status": "done" or "question" or "blocked", "message": TEXT, "concerns": [TEXT], "notes": TEXT, "commit_message": TEXT, "needs": [TASK_ID], "new_tasks": [{"name": TEXT, "text": TEXT}]}. Only task_status is required.',
  'Say "done" only if all of the task is there, with no stub and no skipped test. In "message", tell the person who will review the work what you did and what you decided.',
  'Say "question" if you need an answer, and "blocked" if you cannot continue or a person must do a step. A person then reads your message, and you continue here with their answer.',
  'If you need the work of another task of the plan, do not write it yourself. Say "blocked", and put that task\'s id in "needs", as in "needs": ["2"]. You continue here as soon as it has landed.',
  'Put your doubts in "concerns". Put what later tasks must know in "notes", above all a name or an interface that differs from the plan.',
  'If the goal needs work that no task of the plan covers, do not do it. Propose it in "new_tasks", with a text that another agent could carry out.',
];

/** What has happened to a task's worktree since its agent last saw it. */
export interface Update extends Borrowed {
  /** `landed`: this turn adds to work that has landed. `lost`: the turn starts without that work. */
  earlierWork: 'kept' | 'landed' | 'lost';
  wasInterrupted: boolean;
  /** The tasks that have landed since the agent's last turn. */
  arrived: OtherTask[];
  notes: Notes;
  /** The tasks whose drafts it once had, and no longer has. */
  formerDrafts: Named[];
  /** The tasks that it depends on, and that the user has skipped. */
  leftOut?: Named[];
  conflict: { paths: string[]; rivals: (Named & { text: string; said?: string })[] } | null;
}

const describeSkip = (need: Named) =>
  `${label(need)} was skipped by the user. Do without its work.`;

const EARLIER_WORK = {
  kept: '',
  landed:
    'Your earlier work has landed. The worktree is now at the tip of the branch, and what you change becomes a new commit. Give that a "commit_message" of its own.',
  lost: 'Your worktree was created again from the tip of the branch, so the changes of your last turn are not in it.',
};

/** Returns the text to append to a later turn's message. It is empty if nothing has changed. */
export function describeUpdate(update: Update): string {
  const { earlierWork, wasInterrupted, arrived, notes, formerDrafts, conflict } = update;
  return document(
    section(
      'since-your-last-turn',
      bullets([
        wasInterrupted
          ? 'Your last turn was interrupted, perhaps in the middle of an edit or a command. Check the state of the files before you continue.'
          : '',
        EARLIER_WORK[earlierWork],
        arrived.length > 0 && earlierWork === 'kept'
          ? 'Your work has been rebased on the tasks that landed meanwhile. Read a file again before you edit it.'
          : '',
        ...rowsOf(arrived, (task) => `Landed: ${withFiles(task)}`),
        ...formerDrafts.map(
          (task) => `The draft of ${label(task)} is gone. Its real files may differ from it.`,
        ),
        ...(update.leftOut ?? []).map(describeSkip),
      ]),
    ),
    ...borrowedSections(update),
    notesSection(notes),
    conflict ? describeConflict(conflict) : '',
  ).trimEnd();
}

function describeConflict({ paths, rivals }: NonNullable<Update['conflict']>): string {
  const intents = rivals.map(
    ({ id, name, text, said }) =>
      `<landed-task id="${id}">\n${document(name, text, said ? `Its agent said: ${said}` : '')}</landed-task>`,
  );
  const text = document(
    `Your work is now on top of the other tasks' work, as uncommitted changes. It conflicts in ${rowsOf(paths, String).join(', ')}. Resolve that, so that your task and theirs both hold, and leave no conflict marker.`,
    'Regenerate a lockfile or another generated file with its own tool. Where a file is binary, it is now the one that landed.',
    ...intents,
  );
  return section('conflict', text.trimEnd());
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

export const describePackage = ({ packageFolder }: PlanParts) =>
  packageFolder
    ? `This plan belongs to the package \`${packageFolder}\`. The paths and commands in its text are relative to that folder, so work there. The lists of files below are relative to the repository's root.`
    : '';

export const section = (tag: string, text: string) => text && `<${tag}>\n${text}\n</${tag}>`;

/** A list with a sentence that says what it is. It is empty if the list is. */
export const explained = (tag: string, introduction: string, items: string[]) =>
  section(tag, bullets(items) && `${introduction}\n${bullets(items)}`);

export const label = ({ id, name }: Named) => `Task ${id}, "${name}"`;

export const listed = (title: string, paths: string[]) =>
  paths.length > 0 ? `${title}: ${paths.join(', ')}` : '';

export const withFiles = (task: OtherTask) =>
  listed(label(task), rowsOf(task.files, String)) || `${label(task)}: no changes`;
