import {
  count,
  formatCost,
  formatDuration,
  listOf,
  rowsOf,
  tasksLabel,
} from '../../engine/api/basics';
import {
  attention,
  baseStatus,
  breakdown,
  canMerge,
  doneCount,
  landedCommits,
  nextSteps,
  runJson,
  runNotes,
  timeAtWork,
  type RunStatus,
  type RunView,
  type SavedWork,
  type TaskStatus,
  type TaskView,
} from '../../engine/api/runs';
import {
  indent,
  print,
  printJson,
  section,
  shortPath,
  styled,
  table,
  type Line,
  type Part,
  type Style,
} from './terminal';

const STATES: Record<TaskStatus, { word: string; style: Style }> = {
  pending: { word: 'pending', style: 'dim' },
  running: { word: 'running', style: 'cyan' },
  completed: { word: 'completed', style: 'cyan' },
  merged: { word: 'landed', style: 'green' },
  failed: { word: 'failed', style: 'red' },
  conflict: { word: 'conflict', style: 'yellow' },
  interrupted: { word: 'interrupted', style: 'yellow' },
  waiting: { word: 'waiting', style: 'yellow' },
  skipped: { word: 'skipped', style: 'dim' },
};

const STATUS_STYLES: Record<RunStatus, Style> = {
  running: 'cyan',
  succeeded: 'green',
  halted: 'red',
};

/** The task's state, or for finished work that has not landed, the step that it has reached. */
export function stateWord({ state, stopped, checking, reviewing, repairing }: TaskView): Part {
  const { word, style } = STATES[state];
  if (stopped) return styled(style, 'stopped');
  if (state === 'running' && repairing) return styled(style, 'repairing');
  if (state !== 'completed') return styled(style, word);
  if (checking) return styled(style, checking === 'verify' ? 'verifying' : 'checking');
  return styled(style, reviewing ? 'in review' : word);
}
export const statusWord = (status: RunStatus) => styled(STATUS_STYLES[status], status);

export const landedOf = ({ tasks }: RunView) => `${doneCount(tasks)} of ${tasks.length}`;

/** Tells someone who is about to run a plan again about its halted or unmerged run. */
export const describeEarlierRun = (view: RunView) =>
  view.status === 'halted'
    ? `Run ${view.run} of this plan has halted, with ${landedOf(view)} tasks landed. A new run pays for those again.`
    : `Run ${view.run} of this plan has succeeded, and ${view.branch} is not merged yet. A new run pays for its tasks again.`;

/** The time from start to end, or to now for what is still going. */
export const elapsed = (startedAt: string, endedAt: string | null) =>
  formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));

/** Returns the short remark that is shown beside a task's state, such as what it waits for. */
export function taskRemark(task: TaskView): string {
  const attempt =
    task.turn > task.attempt
      ? `turn ${task.turn}`
      : task.attempt > 1
        ? `attempt ${task.attempt}`
        : '';
  const repair = task.repairing && `repair: ${firstLine(task.repairing)}`;
  const drafts = task.startedOnDrafts.filter((id) =>
    task.waitingFor.some((need) => need.id === id),
  );
  const needs = task.waitingFor.map(({ id }) => id).join(', ');
  const parts = (...texts: (string | false | null)[]) => texts.filter(Boolean).join('; ');
  if (task.state === 'running') {
    const doing = [attempt, task.activity].filter(Boolean).join(': ');
    return parts(repair, drafts.length > 0 && `on drafts of ${drafts.join(', ')}`, doing);
  }
  if (task.state === 'failed') return repair ?? task.errorType ?? '';
  if (task.waiting) {
    const { reason, until } = task.waiting;
    return until ? `${reason}, until ${new Date(until).toLocaleTimeString()}` : reason;
  }
  if (task.state === 'completed') {
    const doing = task.activity ?? (task.checking && `Running ${task.checking}`);
    const ahead = parts(
      needs && `lands after ${needs}`,
      task.landsWith && `lands with ${task.landsWith}`,
    );
    if (doing || ahead) return doing || ahead;
  }
  if (task.overBudget) return 'does not fit the budget';
  if (task.state === 'pending' || task.state === 'conflict')
    return parts(needs && `needs ${needs}`, repair);
  return parts(
    task.noChanges && 'no changes',
    task.repairs.length > 0 && count(task.repairs.length, 'repair'),
  );
}

const firstLine = (text: string) => text.trim().split('\n', 1).join('');

export function taskRow(task: TaskView): Part[] {
  const { startedAt, costUSD } = task;
  const cost = costUSD === null ? 'cost unknown' : formatCost(costUSD);
  return [
    task.id,
    stateWord(task),
    task.name,
    timeAtWork(task) ?? '',
    startedAt && costUSD !== 0 ? cost : '',
    styled('dim', taskRemark(task)),
  ];
}

export async function printRun(view: RunView, { json }: { json?: boolean }): Promise<void> {
  if (json) printJson(runJson(view));
  else print(await runLines(view));
}

const FINAL_REVIEW = {
  pending: 'not started',
  running: 'running',
  pass: 'passed',
  changes: 'has open findings',
  failed: 'gave no verdict',
};

async function runLines(view: RunView): Promise<Line[]> {
  const { run, status, halt, startedAt, endedAt, report } = view;
  const time = endedAt || status === 'running' ? elapsed(startedAt, endedAt) : '';
  const groups = status === 'halted' ? breakdown(view) : [{ label: 'Tasks', tasks: view.tasks }];
  const review = view.finalReview;
  const facts = Object.entries({
    Plan: shortPath(view.spec.planFile),
    Branch: view.branch,
    Time: time,
    Cost: formatCost(view.costUSD),
    'Final review': review
      ? `${review.until ? 'waits for a limit' : FINAL_REVIEW[review.state]} (cost: ${formatCost(review.costUSD)})`
      : '',
    Report: report ? shortPath(report) : '',
  }).filter(([, value]) => value !== '');
  return [
    [styled('bold', `Run ${run}: `), statusWord(status), halt ? `. ${halt.message}` : ''],
    ...indent(table(facts.map(([label, value]) => [styled('dim', label), value]))),
    ...section(
      'Needs your attention',
      rowsOf(attention(view), ({ text }) => text),
    ),
    ...groups.flatMap(({ label, tasks }) => section(label, taskLines(tasks))),
    ...runNotes(view).flatMap(({ title, lines }) => section(title, lines)),
    ...(await historyLines(view)),
    ...savedWorkLines(view.savedWork),
    ...pullRequestLines({ ...view, notes: [] }),
    ...(await nextLines(view)),
  ];
}

export async function nextLines(view: RunView): Promise<Line[]> {
  const steps = nextSteps(view, canMerge(view) ? await baseStatus(view) : undefined);
  return section(
    'Next',
    steps.flatMap(({ text, command }) =>
      commandLines(text.replace(view.folder, shortPath(view.folder)), command),
    ),
  );
}

function taskLines(tasks: TaskView[]): Line[] {
  const rows = table(tasks.map(taskRow));
  return tasks.flatMap((task, index) => [rows[index] ?? '', ...indent(indent(taskDetails(task)))]);
}

function taskDetails(task: TaskView): Line[] {
  const places = { report: task.conflictReport, worktree: task.worktree, log: task.log };
  const details = Object.entries(task.state === 'merged' ? {} : places).flatMap(([label, path]) =>
    path ? [`${label}: ${shortPath(path)}`] : [],
  );
  if (task.container) {
    details.push(`container: ${task.container}${task.node ? ` on ${task.node}` : ''}`);
  }
  if (task.missingFiles.length > 0) details.push(`not created: ${listOf(task.missingFiles)}`);
  if (task.undeclaredFiles.length > 0) {
    details.push(`written but not declared: ${listOf(task.undeclaredFiles)}`);
  }
  if (task.learnedNeeds.length > 0) {
    details.push(`its agent found that it depends on ${tasksLabel(task.learnedNeeds)}`);
  }
  if (task.startedOnDrafts.length > 0) {
    const saved = task.savedMs > 0 ? `, ${formatDuration(task.savedMs)} early` : '';
    details.push(`started on drafts of ${tasksLabel(task.startedOnDrafts)}${saved}`);
  }
  for (const { cause, message, costUSD } of task.repairs) {
    details.push(`repair after ${cause} (cost: ${formatCost(costUSD)}): ${firstLine(message)}`);
  }
  const clash = task.conflictingPaths.length > 0 && `Unmerged: ${listOf(task.conflictingPaths)}`;
  // A running task's message is from its previous turn, such as a question that has been answered.
  const isAtRest = !task.waiting && task.state !== 'running';
  const cause = task.error ?? (clash || (isAtRest && task.message));
  return [...(cause ? [cause] : []), ...details.map((text) => [styled('dim', text)])];
}

const commandLines = (text: string, command?: string): Line[] =>
  command ? [text, ['  ', styled('cyan', command)]] : [text];

export const savedWorkLines = (saved: SavedWork[]) =>
  section(
    'Saved work',
    rowsOf(saved, ({ taskId, ref, reason, restore }) =>
      commandLines(`${taskId === null ? '' : `Task ${taskId}: `}${reason} (${ref})`, restore),
    ).flat(),
  );

export const pullRequestLines = ({ pullRequests, notes }: RunView) => [
  ...section('Pull requests', table(pullRequests.map((pr) => [pr.url, `${pr.head} → ${pr.base}`]))),
  ...section('Notes', notes),
];

/** The run's landed commits. Empty if nothing has landed, or the commits no longer exist. */
const historyLines = async (view: RunView): Promise<Line[]> =>
  section(
    `History of ${view.branch}, oldest first`,
    rowsOf(await landedCommits(view), ({ sha, subject }): Line => [
      styled('yellow', sha),
      ` ${subject}`,
    ]),
  );
