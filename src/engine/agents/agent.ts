import { listOf } from '../base/words';
import type { AgentSettings } from '../plan/config/config';
import type { GraphTask } from '../plan/graph/graph';

/** An answer of up to this many characters is whole. A longer one may have lost its start. */
export const LONGEST_ANSWER = 500_000;

export interface AgentWork {
  kind: 'agent';
  agent: string;
  settings: AgentSettings;
  /** The complete prompt: the first prompt, the conversation so far, and this turn's message. */
  prompt: string;
  /**
   * The session to resume and the message to send it. If resuming fails, the agent gets `prompt`.
   */
  resume?: { session: AgentSession; message: string };
  /** Files outside the worktree that the agent must be able to read. */
  readable?: string[];
  /**
   * The task's `subagent_type`, if that is a role such as `backend-dev` and not an agent's name.
   */
  role: string | null;
  scripts: GraphTask['scripts'];
  /** The declared writes, for agents that protect some folders unless told otherwise. */
  writes: string[];
  /** In a shared worktree, the files, folders and globs outside which edits are denied. */
  scope?: string[];
  /** `no-git` is for a shared worktree; `read-only` is for reviews. */
  access: 'edit' | 'no-git' | 'read-only';
}

/** What an adapter needs to resume a session. The engine logs it and passes it back. */
export interface AgentSession {
  id: string;
  /** Where its latest turn ran. */
  folder?: string;
  /** The tokens that the attempt has used so far, which `capTokens` limits. */
  tokens?: number;
  /** How full the model's context is, where the agent says. */
  contextTokens?: number;
  contextWindow?: number;
  [more: string]: unknown;
}

/** The JSON report with which an agent ends its turn. */
export interface ClosingReport {
  task_status: 'done' | 'question' | 'blocked';
  message?: string;
  concerns?: string[];
  /** Notes for the tasks that depend on this one. */
  notes?: string;
  commit_message?: string;
  /** The tasks whose work this one turned out to need. */
  needs?: string[];
  /** Work that the plan lacks. It runs only if a person approves it. */
  new_tasks?: { name: string; text: string }[];
}

/** A `rate-limit` passes within minutes; a `usage-limit` may last for hours. */
export type FailureCause =
  'not-logged-in' | 'rate-limit' | 'usage-limit' | 'api-error' | 'tools-denied' | 'crash';

export type JobEnd =
  | { kind: 'succeeded' }
  | {
      kind: 'failed';
      cause: FailureCause;
      message: string;
      resetsAt?: string;
      /** How a command line exited. */
      exit?: string;
    }
  | { kind: 'timeout'; signal: string }
  | {
      kind: 'over-cap';
      /** Set when it was the cap in tokens that was passed. */ capTokens?: number;
    }
  | { kind: 'stopped' };

/** What the proposal and `doctor` say about an agent. It is gathered without calling a model. */
export interface AgentInfo {
  name: string;
  /** Why it cannot run, and what to do. */
  problem: string | null;
  /** The names of the environment's API keys that it would bill. */
  billedKeys: string[];
  /** Why a cap cannot be enforced on it. */
  capCaveat: string | null;
  /** A cap in tokens to offer, when its model may have no price and none is set. */
  suggestedCapTokens: number | null;
  /** What it is allowed to do, and what it will lack. */
  permissions: string;
  /** Whether it runs the plan's own code blocks, and calls no model. */
  runsScripts: boolean;
}

/** What an adapter needs to know of the job that its agent runs in. */
export interface AgentJob {
  /** The job's own folder, for the files that an adapter writes. */
  folder: string;
  cwd: string;
  capUSD: number | null;
  work: AgentWork;
}

export type Abilities = Required<NonNullable<AgentSettings['abilities']>>;
type Ability = keyof Abilities;

const DEFAULTS: Abilities = { read: true, web: true, mcp: true, skills: true, network: false };
/** A review must change nothing, so it loses the abilities that could have side effects. */
const IN_A_REVIEW = { web: false, mcp: false, skills: false, network: false };

export const abilitiesOf = ({ settings, access }: Pick<AgentWork, 'settings' | 'access'>) => ({
  ...DEFAULTS,
  ...settings.abilities,
  ...(access === 'read-only' && IN_A_REVIEW),
});

const NAMES: Record<Ability, string> = {
  read: 'reading outside its worktree',
  web: 'web pages',
  mcp: 'your MCP servers',
  skills: 'your skills',
  network: 'the network in its commands',
};

/**
 * Describes, for the proposal, the abilities that an agent lacks and those that the config cannot
 * turn off.
 */
export function describeAbilities(settings: AgentSettings, fixed: Partial<Abilities>): string[] {
  const has = { ...abilitiesOf({ settings, access: 'edit' }), ...fixed };
  const named = (test: (ability: Ability) => boolean) =>
    (Object.keys(NAMES) as Ability[]).filter(test).map((ability) => NAMES[ability]);
  const lacked = named((ability) => !has[ability]);
  const kept = named((ability) => has[ability] && settings.abilities?.[ability] === false);
  return [
    ...(lacked.length > 0 ? [`It will lack ${listOf(lacked)}.`] : []),
    ...(kept.length > 0 ? [`Planloom cannot take ${listOf(kept)} away from it.`] : []),
  ];
}
