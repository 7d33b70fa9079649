import { tasksLabel } from '../../base/words';
import { quoteCommand } from '../../platform/shell';
import type { TaskStatus } from '../core/status';
import type { RunView, TaskView } from './run-view';

export interface Step {
  text: string;
  command?: string;
}

const GROUPS: [string, ...TaskStatus[]][] = [
  ['Merged', 'merged'],
  ['Completed but unmerged', 'completed'],
  ['Conflict', 'conflict'],
  ['Failed', 'failed'],
  ['In flight', 'running', 'interrupted'],
  ['Not started', 'pending'],
  ['Done before the run', 'skipped'],
];

/** The run's tasks by how far they got. Empty groups are left out. */
export const breakdown = ({ tasks }: RunView): { label: string; tasks: TaskView[] }[] =>
  GROUPS.map(([label, ...states]) => ({
    label,
    tasks: tasks.filter(({ state }) => states.includes(state)),
  })).filter((group) => group.tasks.length > 0);

/** What takes this run to its end from where it stands. */
export function nextSteps(view: RunView): Step[] {
  const { run, status, halt, tasks, branch, spec } = view;
  if (status === 'running') return [{ text: 'To halt it', command: `planloom runs cancel ${run}` }];
  if (status === 'succeeded') {
    const range = `${spec.baseSha.slice(0, 8)}..${branch}`;
    return [{ text: 'Review what landed', command: quoteCommand(['git', 'log', '-p', range]) }];
  }
  const withState = (wanted: TaskStatus) => tasks.filter(({ state }) => state === wanted);
  const ids = (wanted: TaskStatus) => withState(wanted).map(({ id }) => id);
  const flag = (name: string, values: string[]) => (values.length > 0 ? [name, ...values] : []);
  const [failed, interrupted] = [ids('failed'), ids('interrupted')];
  const resume = [
    ...['planloom', 'run', 'resume', run],
    ...flag('--retry', failed),
    ...flag('--confirm-interrupted-tasks', interrupted),
  ];

  const steps: Step[] = withState('conflict').map(({ id, conflictReport }) => ({
    text: `Resolve the conflict in task ${id}. The ways out are in ${conflictReport}`,
  }));
  const overspent = tasks.some(({ errorType }) => errorType === 'budget_exceeded');
  if (halt?.reason === 'budget' || overspent) {
    steps.push({ text: 'Raise the limit under budgets in guardrail.config.yaml' });
  }
  if (halt?.reason === 'error') steps.push({ text: 'Mend what stopped the run' });
  const again = [...failed, ...interrupted];
  const text = again.length > 0 ? `Go on, and run ${tasksLabel(again)} again` : 'Go on';
  steps.push({ text, command: quoteCommand(resume) });
  if (interrupted.length > 0) {
    const command = quoteCommand([...resume, '--keep-partial']);
    steps.push({ text: `Or land what ${tasksLabel(interrupted)} left, as it is`, command });
  }
  return steps;
}
