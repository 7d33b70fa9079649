import type { AgentSession, AgentWork } from '../agent';
import { withRole } from '../prompt';
import type { Reporter } from './reporter';

/** Which session a turn belongs to, and so what the agent must be told. */
export class Thread {
  /** An agent's own records hold its earlier turns too, and those are older than this. */
  private readonly since = new Date().toISOString();
  private session: AgentSession | undefined;

  /** `work` loses its `resume` once that has failed. */
  constructor(
    public work: AgentWork,
    private readonly report: Reporter,
  ) {}

  get prompt(): string {
    // A leading `/` or `$` would be taken for one of the agent's own commands.
    return this.work.resume?.message.replace(/^(?=\s*[/$])/, 'Message: ') ?? withRole(this.work);
  }

  get id(): string | undefined {
    return this.session?.id;
  }

  get resumed(): AgentSession | undefined {
    return this.work.resume?.session;
  }

  /** Whether the session that is to be carried on has yet to open. */
  get isOpening(): boolean {
    return this.resumed !== undefined && !this.session;
  }

  isOfThisTurn = (timestamp = '') => !this.resumed || timestamp >= this.since;

  startAfresh(): void {
    this.report.say('Its session cannot be continued, so a new one gets the exchange so far.');
    this.work = { ...this.work, resume: undefined };
  }

  began(id: string, folder: string): void {
    this.session ??= { ...this.resumed, id, folder };
    this.remember({});
  }

  /** Adds to what the next turn is told of this session. */
  remember(facts: Partial<AgentSession>): void {
    if (this.session) this.report.inSession(Object.assign(this.session, facts));
  }
}
