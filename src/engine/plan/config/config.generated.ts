// Generated from schemas/config.schema.json by `npm run generate`. Do not edit.

/** Planloom's settings for one repository. Unknown top-level keys pass, since other tools share this file. */
export interface Config {
  /** The version of this file's format. */
  configVersion: number;
  /** How many tasks run at once, and how they land. */
  concurrency: {
    /** The most agents that run at once. With 1, a plan runs one task at a time. */
    maxParallelSubagents: number;
    /** Milliseconds after which an agent is stopped and its task fails. `setup` and `verify` have the same limit. */
    perSubagentTimeoutMs: number;
    /** Run a plan that has no `depends_on` concurrently, ordered only by the files that its tasks list. */
    assumeIndependentWithoutDependsOn: boolean;
    /** Land tasks in a worktree kept for the purpose. With `false`, landing borrows each task's own worktree. */
    useDedicatedMergeWorktree: boolean;
    /** Land a task whose branch holds merge commits, instead of refusing it. */
    allowMergeCommitsInTasks: boolean;
  };
  /** Spending caps in US dollars. None is set by default. */
  budgets: {
    /** The most that one run may spend. */
    perRunUSD?: number;
    /** The most that one phase may spend. A run is one phase, so the lower of this and `perRunUSD` binds. */
    perPhaseUSD?: number;
    /** The most that one agent may spend. A higher estimate is refused, and an agent that passes it is stopped. `null` means no cap. */
    perSubagentUSD?: number | null;
  };
  /** Which agent runs, and what happens around each task. */
  planloom: {
    /** The agent for tasks that name none: a built-in one, or a key of `agents`. By default, the first of `claude`, `codex`, `gemini`, `opencode` and `cursor` that is installed. */
    agent?: string;
    /** Settings for a built-in agent, or an agent of your own, by name. */
    agents: {
      [k: string]: AgentSettings;
    };
    /** The most agents that your model provider allows at once. The lower of this and `maxParallelSubagents` binds. */
    providerRateLimitConcurrency?: number;
    /** A shell command that prepares each new worktree. */
    setup?: string;
    /** A shell command that must pass before each task lands. */
    verify?: string;
    /** The message for work that an agent left uncommitted, if neither it nor the plan gives one. `{id}` and `{name}` stand for the task's. */
    commitMessage?: string;
    /** Send a failed check, a conflict or a crash back to the task's agent, and keep running the other tasks. Without it, a failure or a conflict halts the run. */
    repair?: boolean;
    /** Start a task on the code that the plan shows for its dependencies, without waiting for them. It needs `repair` and `verify`. */
    drafts?: boolean;
    /** A shell command that runs when a task starts to wait for a person, and when the run ends. */
    notify?: string;
    /** How many more attempts a failed task gets. The agent sees the failure's output. With `repair`, the default is 2. */
    retries: number;
    /** Has each task reviewed before it lands, or the whole result at the end, or both. */
    review?: {
      /** The reviewer: an agent, which starts fresh and read-only, or `human`, which holds each task for you. */
      agent: string;
      /** Review each task before it lands. The default is true. */
      tasks?: boolean;
      /** Once every task has landed, review the whole result against the plan. The default is false. */
      final?: boolean;
      /** How many times findings go back to the task's agent, before the task waits for you. */
      rounds: number;
    };
    /** How many finished tasks are verified at once, each on top of those ahead of it. One, unless set. */
    verifySlots?: number;
    /** Start a task on its needs' work while that is still reviewed and verified. It can waste money when a need then changes. */
    startEarly?: boolean;
    /** In a chain of short tasks, carry one agent's session on, and start afresh before its context fills. */
    continueSessions?: boolean;
    /** Where agents, `setup`, `verify` and reviews run. On this machine, unless set. */
    runner?: 'local' | 'docker' | 'kubernetes';
    /** The settings of each runner. */
    runners?: {
      /** A container for each attempt, on the engine that your `docker` uses. */
      docker?: {
        /** The image that tasks run in. It needs git, Node.js 20 or later, and the agent. */
        image: string;
        /**
         * The names of the variables of your environment that get in. No other does.
         *
         * Items: A variable's name, without a value.
         */
        env?: string[];
        /** The most agents at once with this runner, in place of `maxParallelSubagents`. */
        slots?: number;
        /** Milliseconds for which a lost connection is tried again, before the run halts. Two minutes, unless set. */
        reconnectMs?: number;
        /** Arguments added to `docker run`. */
        args?: string[];
      };
      /** A Job for each attempt, through your `kubectl`. */
      kubernetes?: {
        /** The image that tasks run in. It needs git, Node.js 20 or later, and the agent. */
        image: string;
        /**
         * The names of the variables of your environment that get in. No other does.
         *
         * Items: A variable's name, without a value.
         */
        env?: string[];
        /** The most agents at once with this runner, in place of `maxParallelSubagents`. */
        slots?: number;
        /** Milliseconds for which a lost connection is tried again, before the run halts. Two minutes, unless set. */
        reconnectMs?: number;
        /** The kubeconfig context. The current one is never assumed. */
        context: string;
        /** The namespace of the Jobs. By default, the context's. */
        namespace?: string;
        /** A Secret in that namespace, whose keys become variables in each pod. */
        secret?: string;
        /** Annotations for each pod, such as `karpenter.sh/do-not-disrupt: "true"`. */
        annotations?: {
          /** An annotation's value, which must be a string. */
          [k: string]: string;
        };
        /** Merged into the pod's spec. A container with no name is the task's. */
        pod?: {
          [k: string]: unknown;
        };
      };
    };
    /** After a task fails, go on with the tasks that do not need it. */
    keepGoing: boolean;
    /** Milliseconds between asking an agent to stop and killing it. */
    killGraceMs: number;
    /** Where tasks run, and what their worktrees hold. */
    worktrees: {
      /** The folder for worktrees: absolute, under `~`, or relative to the repository root. By default it is `../planloom-worktrees/NAME`, beside the checkout. */
      root?: string;
      /** Ignored files to copy into each worktree, such as `.env`. Adds to a `.worktreeinclude` file. */
      include: string[];
      /** Ignored paths that survive when a worktree is reused for another task, such as `node_modules`. */
      keep: string[];
    };
    /**
     * Tasks that must run one after another, without a change to their plan.
     *
     * Items: Tasks of one plan that run in the order given.
     */
    sequential: {
      /** The plan's path, relative to the repository root. */
      plan: string;
      /**
       * Task ids, in the order in which they run.
       *
       * @minItems 2
       */
      tasks: (string | number)[];
    }[];
  };
}
/** One agent's settings. */
export interface AgentSettings {
  /**
   * The program and its arguments. An agent of your own gets the prompt on standard input. For a built-in agent, this replaces the executable.
   *
   * @minItems 1
   */
  command?: string[];
  /** `acp` if `command` speaks the Agent Client Protocol. */
  protocol?: 'acp';
  abilities?: Abilities;
  /** The most tokens that one attempt may use, over all its turns. It holds where the model's price is unknown. */
  capTokens?: number;
  /** The model that a built-in agent is asked to use. */
  model?: string;
  /** Arguments added to a built-in agent's command line. */
  args?: string[];
  /** What one task is expected to cost. It is reserved from the budget before the task starts. */
  estimateUSD?: number;
  /** US dollars for a million tokens, for a model whose prices Planloom does not know. */
  prices?: {
    /** The price of a million input tokens. */
    input: number;
    /** The price of a million output tokens. */
    output: number;
    /** The price of a million tokens read from the cache. */
    cacheRead?: number;
    /** The price of a million tokens written to the cache. */
    cacheWrite?: number;
    /** The price of a million tokens written to the one-hour cache. By default, `cacheWrite`. */
    cacheWrite1h?: number;
  };
}
/** What the agent may do besides editing its worktree and running commands. All but `network` are on by default. */
export interface Abilities {
  /** Read files outside its worktree. It can always read the plan and its spec files. */
  read?: boolean;
  /** Fetch and search web pages. */
  web?: boolean;
  /** Use your MCP servers and the project's. */
  mcp?: boolean;
  /** Use your skills and the project's. */
  skills?: boolean;
  /** Give the network to commands that run in the agent's own sandbox. Commands with no sandbox always have it. */
  network?: boolean;
}
