/** The seams through which a fault is planted. The auditor and the log always see the truth. */
export const NO_FAULT = {
  /** What the engine makes of each event. */
  misread: (event) => event,
  decide: (decide, state, activity) => decide(state, activity),
  planResume: (planResume, ...args) => planResume(...args),
  /** The first event of this kind is always followed by a crash. */
  crashAfter: '',
};

export type Fault = typeof NO_FAULT;

const misreadSpec = (change) => ({
  misread: (event) =>
    event.spec ? { ...event, spec: { ...event.spec, ...change(event.spec) } } : event,
});

const misreadEvent = (name, change) => ({
  misread: (event) => (event.event === name ? { ...event, ...change(event) } : event),
});

function skipChecks(candidate) {
  const { stage, slot } = candidate;
  if (stage.kind === 'checking' && slot === null)
    candidate.stage = { kind: 'passed', rebased: stage.rebased };
}

/** Lets the candidates of one route to a branch past `verify`. */
const unverified = (isOnRoute) => ({
  decide(decide, state, activity) {
    for (const candidate of activity.queue)
      if (isOnRoute(candidate.tasks[0])) skipChecks(candidate);
    return decide(state, activity);
  },
});

/** What is wrong with the engine, the fault, and the rule that must break. */
export const FAULTS: [string, Partial<Fault>, RegExp][] = [
  [
    'forgets what tasks need',
    misreadSpec(({ tasks }) => ({ tasks: tasks.map((task) => ({ ...task, needs: [] })) })),
    /before its needs/,
  ],
  [
    'has one slot too many',
    misreadSpec(({ concurrency }) => ({ concurrency: concurrency + 1 })),
    /more agents than slots/,
  ],
  [
    'interrupts an agent again and again',
    {
      decide(decide, state, activity) {
        for (const work of activity.working.values()) work.interrupted = false;
        return decide(state, activity);
      },
    },
    /never ends/,
  ],
  [
    'halts without waiting for its agents',
    {
      decide: (decide, state, activity) =>
        state.halt && !state.outcome
          ? { kind: 'finish', outcome: 'halted' }
          : decide(state, activity),
    },
    /outlives its run/,
  ],
  [
    'ignores keepGoing',
    misreadSpec(({ config }) => ({
      config: { ...config, planloom: { ...config.planloom, keepGoing: false } },
    })),
    /keepGoing halts/,
  ],
  [
    'leaves reservations out of the budget',
    { decide: (decide, state, activity) => decide({ ...state, reservedUSD: 0 }, activity) },
    /exceed the budget/,
  ],
  [
    'takes an unknown cost for $0',
    misreadEvent('task.budget_released', (event) => ({
      actual_cost_usd: event.actual_cost_usd ?? 0,
    })),
    /exceed the budget/,
  ],
  [
    'forgets that the branch was about to move',
    misreadEvent('run.branch_moving', () => ({ event: 'run.note', message: '' })),
    /lands twice/,
  ],
  [
    'starts again the agents that it could adopt',
    {
      planResume: (planResume, state, surroundings, ...rest) =>
        planResume(state, { ...surroundings, jobOf: () => null }, ...rest),
    },
    /runs again|shared|cost/,
  ],
  [
    'confirms interrupted tasks unasked',
    {
      planResume: (planResume, state, surroundings, choices, now) =>
        planResume(
          state,
          surroundings,
          Array.isArray(choices)
            ? choices
            : { ...choices, confirmInterrupted: [...state.tasks.keys()] },
          now,
        ),
    },
    /unanswered/,
  ],
  [
    'forgets which commands it has answered',
    {
      misread: (event) => ({
        ...event,
        command_id: event.event === 'task.told' ? undefined : event.command_id,
      }),
    },
    /takes effect twice/,
  ],
  [
    'takes any verdict for a pass',
    misreadEvent('task.reviewed', () => ({ verdict: 'pass' })),
    /without its review/,
  ],
  [
    'takes a missing report for done',
    {
      decide(decide, state, activity) {
        for (const task of state.tasks.values()) task.task = { ...task.task, mustReport: false };
        return decide(state, activity);
      },
    },
    /nobody has called done/,
  ],
  [
    'lands what is still to be verified',
    {
      decide(decide, state, activity) {
        for (const behind of activity.queue.slice(1)) {
          skipChecks(behind);
        }
        return decide(state, activity);
      },
    },
    /did not pass/,
  ],
  [
    'does not verify a merge into the base',
    unverified((task) => !task),
    /the base gets a commit that did not pass/,
  ],
  ['does not verify a follow-up', unverified((task) => task?.followUp), /did not pass/],
  [
    'does not verify an accepted worktree',
    unverified((task) => task?.overruled.length),
    /did not pass/,
  ],
  [
    "does not check an agent's resolution",
    {
      decide(decide, state, activity) {
        for (const task of state.tasks.values())
          if (task.phase.kind === 'ready') task.resolving = null;
        return decide(state, activity);
      },
    },
    /without its check of resolution/,
  ],
  [
    'lets an acceptance overrule checks that the user never saw',
    misreadEvent('task.failed', () => ({ checks: ['markers', 'credentials'] })),
    /without its check of/,
  ],
  [
    'forgets what a task has borrowed',
    {
      decide(decide, state, activity) {
        for (const task of state.tasks.values()) task.borrowed = [];
        return decide(state, activity);
      },
    },
    /without its check of borrowed/,
  ],
  [
    'gives each turn a cap of its own',
    {
      decide(decide, state, activity) {
        for (const task of state.tasks.values()) task.knownAttemptUSD = 0;
        return decide(state, activity);
      },
    },
    /may pass perSubagentUSD/,
  ],
];
