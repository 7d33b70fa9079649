import { groupBy, unique } from '../../base/collections';
import { HUMAN } from '../../plan/graph/graph-task';
import { componentsOf, needsFirst } from '../../plan/graph/order';
import { hasLanded, type TaskState } from './task';

/**
 * The dependencies between a run's tasks: those of the plan, those that agents have named since,
 * those that a retry waits for, and those that `lands_with` implies.
 */
export class Dependencies {
  /** The order in which the tasks would run one at a time. */
  readonly order: TaskState[];
  private readonly needs = new Map<TaskState, TaskState[]>();
  private readonly positions = new Map<TaskState, number>();
  private readonly groups = new Map<TaskState, TaskState[]>();

  constructor(tasks: TaskState[]) {
    const byId = new Map(tasks.map((task) => [task.task.id, task]));
    const find = (id: string) => byId.get(id) ?? [];
    for (const task of tasks)
      this.needs.set(
        task,
        task.task.needs.flatMap(({ id }) => find(id)),
      );
    for (const task of tasks) {
      if (!hasLanded(task)) this.link(task, [...task.learnedNeeds, ...task.awaited].flatMap(find));
    }
    const partners = new Map<TaskState, TaskState>();
    for (const task of tasks) {
      const later = byId.get(task.landsWith ?? task.task.landsWith?.id ?? '');
      if (later && this.link(later, [task])) partners.set(task, later);
    }
    this.order = needsFirst(tasks, this.needsOf);
    for (const [at, task] of this.order.entries()) this.positions.set(task, at);
    if (partners.size > 0) this.formGroups(partners);
  }

  needsOf = (task: TaskState) => this.needs.get(task) ?? [];

  get hasGroups(): boolean {
    return this.groups.size > 0;
  }

  /** All that the task depends on, directly or through tasks that pass `test`, in running order. */
  ancestorsOf(task: TaskState, test: (need: TaskState) => boolean = () => true): TaskState[] {
    const found = new Set([task]);
    for (const each of found)
      for (const need of this.needsOf(each)) if (test(need)) found.add(need);
    return [...found]
      .slice(1)
      .sort((a, b) => (this.positions.get(a) ?? 0) - (this.positions.get(b) ?? 0));
  }

  /** Whether making `task` depend on `need` would make a cycle. */
  wouldCycle = (task: TaskState, need: TaskState) =>
    task === need || this.ancestorsOf(need).includes(task);

  /** The tasks that must land in one move with this one, itself included, in running order. */
  groupOf(task: TaskState): TaskState[] {
    const isUnlanded = (member: TaskState) => !hasLanded(member) && !member.followUp;
    return (isUnlanded(task) && this.groups.get(task)?.filter(isUnlanded)) || [task];
  }

  /** The tasks that would come before this one, if they all ran one at a time. */
  before = (task: TaskState) => this.order.slice(0, this.positions.get(task));

  /**
   * Adds the edges, except any that would make a cycle, as can happen after an amendment. Returns
   * whether all were added.
   */
  private link(task: TaskState, needs: TaskState[]): boolean {
    const sound = needs.filter((need) => !this.wouldCycle(task, need));
    if (sound.length > 0) this.needs.set(task, unique([...this.needsOf(task), ...sound]));
    return sound.length === needs.length;
  }

  /** A task cannot land before its partner, so the tasks on a cycle through that edge must land at once. */
  private formGroups(partners: Map<TaskState, TaskState>): void {
    const landsAfter = (task: TaskState) => [
      ...this.needsOf(task),
      ...[partners.get(task) ?? []].flat(),
    ];
    const components = componentsOf(this.order, landsAfter);
    for (const group of groupBy(this.order, (task) => components.get(task)).values()) {
      // A person cannot do a manual task on work that has not landed.
      if (group.length === 1 || group.some(({ task }) => task.agent === HUMAN)) continue;
      for (const task of group) this.groups.set(task, group);
    }
  }
}
