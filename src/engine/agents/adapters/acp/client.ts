import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import {
  client,
  PROTOCOL_VERSION,
  type AnyMessage,
  type ClientContext,
  type NewSessionRequest,
  type NewSessionResponse,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionConfigOption,
} from '@agentclientprotocol/sdk';
import type { AgentJob } from '../../agent';
import type { Agent, Launch } from '../adapter';
import type { AgentError } from '../failures';
import type { Transcript } from '../transcript';
import { errorOf, WHY_STOPPED } from './errors';
import { refusalOf } from './permissions';
import { Updates } from './updates';

/** One turn with an agent that speaks the Agent Client Protocol. */
export class AcpTurn {
  private inbox: ReadableStreamDefaultController<AnyMessage> | undefined;
  private readonly readable = new ReadableStream<AnyMessage>({
    start: (inbox) => void (this.inbox = inbox),
    cancel: () => (this.inbox = undefined),
  });
  /** Set once the prompt is sent: a session that is being loaded replays its history. */
  private prompted: { updates: Updates; cancel(): Promise<void> } | undefined;
  private over: Promise<void> | undefined;
  private cancelled = false;
  private isCutShort = false;

  constructor(
    private readonly agent: Agent,
    private readonly job: AgentJob,
    private readonly transcript: Transcript,
    private readonly launch: Launch,
  ) {}

  receive(message: AnyMessage): void {
    this.inbox?.enqueue(message);
  }

  talk(input: Writable): void {
    const writable = new WritableStream<AnyMessage>({
      write: (message) => void input.write(`${JSON.stringify(message)}\n`),
    });
    const conclude = (result: AgentError | 'done') => {
      this.prompted?.updates.flush();
      if (!this.cancelled) this.transcript.conclude(result);
      input.end();
    };
    this.over = client({ name: 'planloom' })
      .onRequest('session/request_permission', ({ params }) => this.answer(params))
      .onNotification('session/update', ({ params }) => this.prompted?.updates.read(params.update))
      .connectWith({ readable: this.readable, writable }, (agent) => this.takeTurn(agent))
      .then(conclude, (error: unknown) => conclude(errorOf(error)));
  }

  async cancel(): Promise<void> {
    this.cancelled = true;
    this.isCutShort = !this.transcript.hasResult && !this.prompted?.updates.isPaidUp;
    if (this.prompted) await this.prompted.cancel().then(() => this.over);
  }

  close(): void {
    this.prompted?.updates.flush();
    if (this.isCutShort) this.prompted?.updates.markCostUnknown();
  }

  private async takeTurn(agent: ClientContext): Promise<AgentError | 'done'> {
    const { transcript } = this;
    const { sessionId, configOptions } = await this.openSession(agent);
    transcript.began(sessionId);
    if (!this.agent.metered) await this.chooseModel(agent, sessionId, configOptions ?? []);
    if (this.cancelled) return 'done';
    const paidUSD = this.agent.metered ? null : Number(transcript.thread.resumed?.costUSD ?? 0);
    this.prompted = {
      updates: new Updates(transcript, paidUSD),
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
    // For the user to see, as a prompt on stdin is.
    writeFileSync(join(this.job.folder, 'prompt.md'), transcript.thread.prompt);
    const { stopReason } = await agent.request('session/prompt', {
      sessionId,
      prompt: [{ type: 'text', text: transcript.thread.prompt }],
    });
    // Updates that came just before the reply are still on their way to their handler.
    await new Promise(setImmediate);
    if (stopReason === 'end_turn') return 'done';
    return { message: WHY_STOPPED[stopReason] ?? stopReason, otherwise: 'crash' };
  }

  private async openSession(agent: ClientContext): Promise<NewSessionResponse> {
    const { agentCapabilities: can } = await agent.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    // The agent finds the user's MCP servers in its own settings.
    const place: NewSessionRequest = { cwd: this.job.cwd, mcpServers: [] };
    const sessionId = this.transcript.thread.resumed?.id;
    if (sessionId) {
      const method = can?.loadSession ? 'session/load' : 'session/resume';
      try {
        this.launch.beforeLoad?.(sessionId);
        return { ...(await agent.request(method, { ...place, sessionId })), sessionId };
      } catch (error) {
        this.transcript.report.note(errorOf(error).message);
        this.transcript.startAfresh();
      }
    }
    return agent.request('session/new', place);
  }

  private async chooseModel(
    agent: ClientContext,
    sessionId: string,
    options: SessionConfigOption[],
  ) {
    const value = this.job.work.settings.model;
    if (!value) return;
    const option = options.find(({ category }) => category === 'model');
    if (!option) throw new Error('it offers no choice of model. Name the model in its args.');
    await agent.request('session/set_config_option', { sessionId, configId: option.id, value });
  }

  private answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const updates = this.prompted?.updates;
    if (!updates || this.cancelled) return { outcome: { outcome: 'cancelled' } };
    const call = updates.merge(toolCall);
    const optionOf = (wanted: string) => options.find(({ kind }) => kind === wanted)?.optionId;
    // "Always" would outlast this task, in the user's own settings.
    const allow = optionOf('allow_once');
    const refusal = refusalOf(call, this.job) ?? (allow ? null : 'It cannot be allowed only once.');
    if (refusal) updates.refuse(call, refusal);
    const optionId = refusal ? optionOf('reject_once') : allow;
    return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
  }
}
