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
import { formatCost, formatDuration, listOf, rowsOf } from '../../base/words';
import { attention, type Attention } from './attention';
import type { BaseStatus } from './base';
import { nextSteps } from './next-steps';
import { covered, describeWaste, timeAtWork, timeSpent, turnsOf } from './progress';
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
    section('Needs your attention', ...rowsOf(attention(view), describeAttention)),
    ...taskSections(tasks),
    section(
      'Where the time went',
      spent.length > 0 ? table(['', 'In all', 'Not hidden by the rows above'], spent) : '',
      spec.config.planloom.startEarly ? describeWaste(tasks) : '',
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

/** The part of the report that suits a pull request: it names no path on the user's machine. */
export const renderPullRequestBody = ({ spec, run }: RunView, tasks: TaskView[]) =>
  document(
    `Planloom ran the plan “${plain(spec.title)}” as run ${code(run)}.`,
    describeTime(tasks),
    ...taskSections(tasks),
  );

function taskSections(tasks: TaskView[]): string[] {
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
    section('Tasks', table(['Task', 'State', 'Agent', 'Commits', 'Time', 'Cost'], rows)),
    section(
      'What the agents said',
      ...tasks.flatMap((t) => (t.message ? [`### ${taskTitle(t)}`, block(t.message)] : [])),
    ),
    files('Undeclared files', 'undeclaredFiles'),
    files('Missing files', 'missingFiles'),
  ];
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
