import { homedir } from 'node:os';
import { sep } from 'node:path';
import {
  block,
  bullets,
  code,
  document,
  link,
  plain,
  section,
  table,
  taskTitle,
} from '../../base/markdown';
import {
  count,
  formatCost,
  formatDuration,
  listOf,
  rowsOf,
  taskLabel,
  tasksLabel,
} from '../../base/words';
import { attention, type Attention } from './attention';
import type { BaseStatus } from './base';
import { labelOf } from './history';
import { nextSteps } from './next-steps';
import {
  covered,
  describeDrafts,
  describeEarlyStarts,
  timeAtWork,
  timeSpent,
  turnsOf,
} from './progress';
import type { RunView, TaskView } from './run-view';

export function renderReport(view: RunView, base?: BaseStatus): string {
  const { spec, tasks, status, halt, branch, costUSD, savedWork, pullRequests } = view;
  const spent = timeSpent(tasks);
  const outcome = status === 'succeeded' ? 'succeeded' : `halted. ${plain(halt?.message ?? '')}`;
  return document(
    `# ${plain(spec.title)}`,
    bullets([
      `Run ${code(view.run)} ${outcome}`,
      `Branch ${code(branch)}, from ${code(spec.baseSha.slice(0, 8))}`,
      `Cost: ${formatCost(costUSD)}`,
      describeTime(tasks),
    ]),
    ...reviewSections(view),
    section(
      'Where the time went',
      spent.length > 0 ? table(['', 'In all', 'Not hidden by the rows above'], spent) : '',
      spec.config.planloom.startEarly ? describeEarlyStarts(tasks) : '',
    ),
    section('Overlap warnings', bullets(rowsOf(spec.overlaps, plain))),
    section(
      'Failures',
      ...tasks.flatMap((t) => (t.error ? [`### ${taskTitle(t)}`, block(t.error)] : [])),
    ),
    section(
      'Saved work',
      bullets(rowsOf(savedWork, (s) => `${plain(s.reason)}: ${code(s.restore)}`)),
    ),
    section(
      'Pull requests',
      bullets(pullRequests.map(({ head, url }) => `${code(head)}: ${link(url)}`)),
    ),
    section(
      'Next',
      bullets(
        nextSteps(view, base).map(
          ({ text, command }) => plain(text) + (command ? `: ${code(command)}` : ''),
        ),
      ),
    ),
  );
}

/** The part of the report that suits a pull request with these tasks. */
export function renderPullRequestBody(whole: RunView, tasks: TaskView[]): string {
  const { spec, run, finalReview, flakyChecks } = whole;
  const isOwn = (id: string | null) => id === null || tasks.some((task) => task.id === id);
  const shown = withoutLocalPaths(whole, {
    tasks,
    flakyChecks,
    finalReview: finalReview && {
      ...finalReview,
      findings: finalReview.findings.filter(({ task }) => isOwn(task)),
    },
    proposedTasks: whole.proposedTasks.filter(({ from }) => isOwn(from)),
  });
  return document(
    `Planloom ran the plan “${plain(spec.title)}” as run ${code(run)}.`,
    describeTime(tasks),
    // The run's notes are left out, since they are about the user's own machine.
    ...reviewSections({ ...whole, ...shown, notes: [] }),
  );
}

/** Agents and checks quote paths in their worktrees. Other readers need them relative to the repository. */
function withoutLocalPaths<T>({ run, spec }: RunView, data: T): T {
  const inRun = new RegExp(
    String.raw`(?<![\w.-])(?:[A-Za-z]:)?[\\/][^\s:]{0,300}?${run}[\\/][\w.-]+[\\/]?`,
    'g',
  );
  const relative = (text: string) =>
    text
      .replace(inRun, '')
      .replaceAll(spec.checkout + sep, '')
      .replaceAll(homedir() + sep, `~${sep}`);
  return JSON.parse(JSON.stringify(data), (_, value: unknown) =>
    typeof value === 'string' ? relative(value) : value,
  ) as T;
}

/** What the run did without being asked, in plain text. Only the lists with lines are returned. */
export function runNotes({ tasks, finalReview }: RunView): { title: string; lines: string[] }[] {
  const repairs = tasks.flatMap(({ id, repairs }) =>
    repairs.map(({ cause, message, costUSD }) => {
      // The rest of the message is a check's output, or findings that the task's history has too.
      const [summary = ''] = message.split('\n', 1);
      return `Task ${id}, ${cause}, cost ${formatCost(costUSD)}: ${summary.slice(0, LONGEST_SUMMARY)}`;
    }),
  );
  const learned = tasks.flatMap(({ id, learnedNeeds }) =>
    learnedNeeds.length > 0 ? `Task ${id} turned out to need ${tasksLabel(learnedNeeds)}.` : [],
  );
  return [
    { title: 'Final review', lines: describeFinalReview(finalReview) },
    { title: 'Repairs', lines: rowsOf(repairs, String) },
    { title: 'Dependencies that the plan lacked', lines: rowsOf(learned, String) },
    { title: 'Drafts', lines: [describeDrafts(tasks)].filter(Boolean) },
  ].filter(({ lines }) => lines.length > 0);
}

const LONGEST_SUMMARY = 300;

function describeFinalReview(review: RunView['finalReview']): string[] {
  if (!review) return [];
  const { state, findings, rounds, costUSD, until } = review;
  if (until) return [`It waits for the reviewer's limit to reset, at ${until}.`];
  if (state === 'pending') return ['It has not run yet.'];
  const after = rounds > 0 ? ` after ${count(rounds, 'round')} of fixes` : '';
  const outcome = {
    running: 'It is running',
    pass: 'It passed',
    changes: `It left ${count(findings.length, 'finding')} open`,
    failed: 'It gave no verdict',
  }[state];
  return [`${outcome}${after}. Cost: ${formatCost(costUSD)}.`];
}

/** What someone needs in order to review the work, the most pressing first. */
function reviewSections(view: RunView): string[] {
  const { tasks, proposedTasks } = view;
  const files = (title: string, key: 'undeclaredFiles' | 'missingFiles') => {
    const having = tasks.filter((task) => task[key].length > 0);
    return section(
      title,
      bullets(having.map((t) => `${taskTitle(t)}: ${listOf(t[key].map(code))}`)),
    );
  };
  const rows = tasks.map((task) => [
    taskTitle(task),
    describeState(task),
    plain(task.agent),
    task.noChanges ? 'no changes' : rowsOf(task.commits, (sha) => code(sha.slice(0, 8))).join(' '),
    timeAtWork(task) ?? '',
    task.attempt > 0 ? formatCost(task.costUSD) : '',
  ]);
  return [
    section('Needs your attention', ...rowsOf(attention(view), describeAttention)),
    section('Tasks', table(['Task', 'State', 'Agent', 'Commits', 'Time', 'Cost'], rows)),
    ...runNotes(view).map(({ title, lines }) => section(title, bullets(lines.map(plain)))),
    section(
      'Proposed tasks',
      ...rowsOf(proposedTasks, ({ name, text, from }) => {
        const source = from === null ? 'the final review' : plain(taskLabel(from));
        return `### ${plain(name)}\n\nProposed by ${source}. It has not run.\n\n${block(text)}`;
      }),
    ),
    section('What each task did', ...tasks.flatMap(describeHistory)),
    files('Undeclared files', 'undeclaredFiles'),
    files('Missing files', 'missingFiles'),
  ];
}

function describeHistory(task: TaskView): string[] {
  const { history, message } = task;
  const remarks = history.map((remark) => {
    const [label, { text }] = [`**${labelOf(remark)}:**`, remark];
    return text.includes('\n') ? `${label}\n\n${block(text)}` : `${label} ${plain(text)}`;
  });
  // An agent that gave no report may still have said something.
  const said = remarks.length === 0 && message ? [block(message)] : remarks;
  return said.length > 0 ? [`### ${taskTitle(task)}`, ...said] : [];
}

const describeAttention = ({ text }: Attention) =>
  text.includes('\n') ? block(text) : `- ${plain(text)}`;

const describeState = ({ state, errorType, attempt, turn }: TaskView) =>
  [
    state === 'merged' ? 'landed' : state,
    errorType && `(${code(errorType)})`,
    attempt > 1 && `on attempt ${attempt}`,
    turn > attempt && `after ${turn} turns`,
  ]
    .filter(Boolean)
    .join(' ');

/** Counts only the time in which some task was at work, so a halt adds nothing. */
function describeTime(tasks: TaskView[]): string {
  const intervals = tasks.flatMap(turnsOf);
  const inSequence = intervals.reduce((ms, [start, end]) => ms + end - start, 0);
  const sideBySide = covered(intervals);
  const [took, serial, saved] = [sideBySide, inSequence, inSequence - sideBySide].map(
    formatDuration,
  );
  return `Time at work: ${took}. In sequence: ${serial}. Time saved: ${saved}.`;
}
