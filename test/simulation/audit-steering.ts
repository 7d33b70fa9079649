import { demand } from './rules';

const EFFECTS = {
  tell: 'task.told',
  accept: 'task.accepted',
  retry: 'task.reset',
  stop: 'task.stopped',
  skip: 'task.skipped',
  'land-with': 'task.lands_with',
  pause: 'run.pausing',
  amend: 'run.reapproved',
};

/** Each command takes effect once, or is refused with its cause. No message goes unheard. */
export class SteeringAudit {
  readonly unanswered = new Map<string, { kind: string; task?: string }>();
  private readonly unheard = new Map<string, string[]>();

  sent(command): void {
    this.unanswered.set(command.id, command);
  }

  logged(event): void {
    const id = event.task_id;
    const dropsMessages =
      ['task.accepted', 'task.skipped'].includes(event.event) ||
      (event.event === 'task.reset' && ['asked', 'changed'].includes(event.reason));
    if (dropsMessages) this.forget(id);
    if (!event.command_id) return;
    const command = this.unanswered.get(event.command_id);
    demand(command, 'a command takes effect twice');
    this.unanswered.delete(event.command_id);
    if (event.event === 'run.command_refused')
      return demand(event.message, 'a refusal has no cause');
    demand(
      event.event === EFFECTS[command.kind] && id === command.task,
      'a command does something else',
    );
    if (command.kind === 'tell')
      this.unheard.set(id, [...(this.unheard.get(id) ?? []), event.message]);
  }

  launched(id: string, told: string[]): void {
    demand(
      (this.unheard.get(id) ?? []).every((text) => told.includes(text)),
      'a message is lost',
    );
    this.forget(id);
  }

  landed(id: string): void {
    demand(!this.unheard.has(id), 'a task lands before its agent has heard a message');
  }

  forget(id: string): void {
    this.unheard.delete(id);
  }
}
