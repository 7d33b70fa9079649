import { HUMAN } from '../../plan/graph/graph-task';
import { Dependencies } from './dependencies';
import { remainingTimes } from './spec';
import { hasJob, hasLanded, problemOf, type TaskState } from './task';

interface Entry {
  task: TaskState;
  rank: number;
  dependents: Entry[];
  /** How many of its dependencies have not landed, and how many have not even finished. */
  unlanded: number;
  unfinished: number;
  /** Whether this task was last counted as landed or finished, so that its dependents are updated once. */
  counted: { landed: boolean; finished: boolean };
}

const isForAgent = ({ phase, task }: TaskState) => phase.kind === 'ready' && task.agent !== HUMAN;

function needsAttention({ phase, overBudget }: TaskState): boolean {
  const problem = phase.kind === 'held' ? phase.problem : null;
  return overBudget || (problem !== null && problem.kind !== 'interrupted');
}

const MEMBERSHIP = {
  withJob: ({ task }) => hasJob(task),
  reserved: ({ task }) => task.reservation !== null,
  needsAttention: ({ task }) => needsAttention(task),
  accepted: ({ task }) => task.phase.kind === 'accepted',
  checking: ({ task }) => task.phase.kind === 'checking',
  timed: ({ task }) => task.phase.kind === 'held' && Boolean(problemOf(task, 'wait')?.until),
  deferred: ({ task, unlanded }) =>
    isForAgent(task) && unlanded > 0 && task.awaited.length > 0 && !task.hadLastTry,
  limited: ({ task }) => problemOf(task, 'wait')?.reason === 'limit',
  manual: ({ task, unlanded }) =>
    task.phase.kind === 'ready' && task.task.agent === HUMAN && unlanded === 0,
  unstarted: ({ task }) =>
    isForAgent(task) && task.attempt === 0 && task.task.isolation === 'worktree',
  ready: ({ task, unlanded }) => isForAgent(task) && unlanded === 0,
  /** The tasks that are ready, and those whose dependencies are all being checked. */
  nearlyReady: ({ task, unfinished }) => isForAgent(task) && unfinished === 0,
  /** The `nearlyReady` tasks, and those that may be able to start on drafts. */
  draftable: ({ task, unfinished }) =>
    isForAgent(task) && unfinished <= (task.task.draftedNeeds?.length ?? 0),
} satisfies Record<string, (entry: Entry) => boolean>;

type List = keyof typeof MEMBERSHIP;
const LISTS = Object.keys(MEMBERSHIP) as List[];

/**
 * An index of the tasks by what can happen to them next, longest critical path first. The fold keeps
 * it current, so that a decision takes no longer in a plan of 5,000 tasks than in one of five.
 */
export class Agenda {
  readonly dependencies: Dependencies;
  private readonly entries = new Map<string, Entry>();
  private readonly lists = Object.fromEntries(LISTS.map((name) => [name, [] as Entry[]])) as Record<
    List,
    Entry[]
  >;

  constructor(tasks: TaskState[]) {
    this.dependencies = new Dependencies(tasks);
    const { needsOf } = this.dependencies;
    const remaining = remainingTimes(tasks.map(({ task }) => task));
    const length = ({ task }: TaskState) => remaining.get(task.id) ?? 0;
    for (const task of tasks.toSorted((a, b) => length(b) - length(a))) {
      const [{ id }, needs] = [task.task, needsOf(task)];
      this.entries.set(id, {
        task,
        rank: this.entries.size,
        dependents: [],
        unlanded: needs.length,
        unfinished: needs.length,
        counted: { landed: false, finished: false },
      });
    }
    for (const entry of this.entries.values()) {
      for (const need of needsOf(entry.task))
        this.entries.get(need.task.id)?.dependents.push(entry);
    }
    for (const { task } of this.entries.values()) this.update(task);
  }

  *tasks(list: List): Generator<TaskState> {
    for (const { task } of this.lists[list]) yield task;
  }

  first(list: List, test: (task: TaskState) => unknown = () => true): TaskState | undefined {
    return this.lists[list].find(({ task }) => test(task))?.task;
  }

  isReady = ({ task }: TaskState) => this.entries.get(task.id)?.unlanded === 0;

  /** Call after any change to the task. */
  update(task: TaskState): void {
    const entry = this.entries.get(task.task.id);
    if (!entry) return;
    this.relist(entry);
    const { counted } = entry;
    const landed = hasLanded(task);
    const finished = landed || task.phase.kind === 'checking';
    if (landed === counted.landed && finished === counted.finished) return;
    entry.counted = { landed, finished };
    for (const dependent of entry.dependents) {
      dependent.unlanded += Number(counted.landed) - Number(landed);
      dependent.unfinished += Number(counted.finished) - Number(finished);
      this.relist(dependent);
    }
  }

  private relist(entry: Entry): void {
    for (const name of LISTS) {
      const list = this.lists[name];
      const at = indexFor(list, entry.rank);
      const [listed, belongs] = [list[at] === entry, MEMBERSHIP[name](entry)];
      if (belongs && !listed) list.splice(at, 0, entry);
      else if (listed && !belongs) list.splice(at, 1);
    }
  }
}

function indexFor(list: Entry[], rank: number): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((list[middle]?.rank ?? rank) < rank) low = middle + 1;
    else high = middle;
  }
  return low;
}
