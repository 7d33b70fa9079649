import type { RunView, TaskView } from '../../engine/run/view/run-view';
import { abilityOf, awaitsPerson, TASK_ABILITIES, type TaskAbility } from '../run-model/abilities';
import { taskTitle } from '../run-model/appearance';
import { describeFinding, joined, waitWords } from '../run-model/summary';
import type { Card } from './messages';

function actionsOf(task: TaskView, view: RunView): Card['actions'] {
  const action = (ability: TaskAbility, label: string, command: string) =>
    abilityOf(task, view)(ability)
      ? [{ label, command: `planloom.${command}`, primary: task.manual && ability === 'accept' }]
      : [];
  const look = task.manual
    ? action('goTo', 'Show in Plan', 'goToTask')
    : action('changes', 'Show Changes', 'showTaskChanges');
  const accept = action('accept', task.manual ? 'Mark as Done' : 'Accept', 'acceptTask');
  const skip = action('skip', 'Skip', 'skipTask');
  return task.manual ? [...accept, ...look, ...skip] : [...look, ...accept, ...skip];
}

/** Without what the card says already: a manual task's name, or the findings, which it lists. */
function messageOf({ waiting, name, findings }: TaskView) {
  const message = waiting?.message ?? '';
  if (message === name) return '';
  return waiting?.reason === 'review' && findings.length > 0
    ? message.split('\n', 1).join()
    : message;
}

export function cardsOf(views: RunView[]): Omit<Card, 'sending'>[] {
  const asking = views.filter(({ tasks }) => tasks.some(awaitsPerson));
  return asking.flatMap((view) =>
    view.tasks.filter(awaitsPerson).flatMap((task) => {
      const { id, waiting, findings, concerns } = task;
      if (!waiting) return [];
      const reply = waiting.reason === 'question' ? 'Your answer' : 'What the agent should do';
      return {
        run: view.run,
        task: id,
        title: taskTitle(task),
        why: joined(waitWords(waiting), asking.length > 1 && view.spec.title),
        message: messageOf(task),
        remarks: [...findings.map(describeFinding), ...concerns.map((each) => `Concern: ${each}`)],
        reply: TASK_ABILITIES.tell(task) ? reply : null,
        actions: actionsOf(task, view),
      };
    }),
  );
}
