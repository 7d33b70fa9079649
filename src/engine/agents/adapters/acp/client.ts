import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import {
  client,
  PROTOCOL_VERSION,
  RequestError,
  type AnyMessage,
  type ClientContext,
  type NewSessionRequest,
  type NewSessionResponse,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionConfigOption,
  type SessionUpdate,
  type StopReason,
  type ToolCallUpdate,
  type UsageUpdate,
} from '@agentclientprotocol/sdk';
import { messageOf } from '../../../base/refusal';
import type { AgentJob } from '../../agent';
import type { Agent, Launch } from '../adapter';
import type { AgentError } from '../failures';
import type { Transcript } from '../transcript';
import { commandOf, effectOf, pathsOf, refusalOf } from './agent';

const AUTH_REQUIRED = -32000;

const WHY_STOPPED: Record<Exclude<StopReason, 'end_turn'>, string> = {
  max_tokens: 'its context is full',
  max_turn_requests: 'it went round in a loop, or made as many requests as one turn may',
  refusal: 'its model refused to go on',
  cancelled: 'it cancelled its own turn',
};

function errorOf(error: unknown): AgentError {
  if (!(error instanceof RequestError)) return { message: messageOf(error), otherwise: 'crash' };
  const { code, message, data } = error;
  return {
    message: data ? `${message} ${JSON.stringify(data)}` : message,
    // Some agents pass on their provider's status as the code.
    status: code === AUTH_REQUIRED ? 401 : code,
    otherwise:
      code > 0 || /API ?Error/.test(JSON.stringify(data ?? message)) ? 'api-error' : 'crash',
  };
}

/** Matches the error for a tool call that the agent's own rules blocked without asking Planloom. */
const DENIED_BY_RULE = /denied by policy|rule which prevents you|access denied|not in workspace/i;

/** Reads the updates of one turn into its transcript. */
class Updates {
  private readonly calls = new Map<string, ToolCallUpdate>();
  private readonly shown = new Set<string>();
  private readonly refused = new Set<string>();
  private text = '';
  /** This turn's cost, as the agent last gave it. */
  private turnUSD: number | undefined;
  /** Whether the agent has done nothing since it last reported its cost. */
  isCostCurrent = false;

  /** `paidUSD` is the session's cost before this turn, or null if the adapter meters it instead. */
  constructor(
    private readonly transcript: Transcript,
    private paidUSD: number | null,
  ) {}

  read(update: SessionUpdate): void {
    if (/^(agent_|tool_call)/.test(update.sessionUpdate)) this.isCostCurrent = false;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.content.type === 'text') this.text += update.content.text;
        return;
      case 'agent_thought_chunk':
        if (update.content.type === 'text') this.transcript.aside(update.content.text);
        return;
      case 'tool_call':
      case 'tool_call_update':
        return this.readCall(this.merge(update));
      case 'usage_update':
        return this.readUsage(update);
      default:
    }
  }

  /**
   * Merges an update into the stored call and returns the result. An update holds only what
   * changed.
   */
  merge(update: ToolCallUpdate): ToolCallUpdate {
    const known = this.calls.get(update.toolCallId);
    const changes = Object.entries(update).filter(
      ([, value]) => value !== null && value !== undefined,
    );
    const call = { ...known, ...Object.fromEntries(changes) } as ToolCallUpdate;
    // A request to reach outside the worktree may come as `other`, whichever tool it is for.
    if (call.kind === 'other') call.kind = known?.kind ?? call.kind;
    this.calls.set(call.toolCallId, call);
    return call;
  }

  refuse(call: ToolCallUpdate, why: string): void {
    this.show(call);
    this.refused.add(call.toolCallId);
    this.transcript.denied(toolOf(call), why);
  }

  /** Emits the message that has been assembled from the chunks so far. */
  flush(): void {
    this.transcript.said(this.text);
    this.text = '';
  }

  /** Marks the cost as incomplete, since the agent's figure may omit an interrupted reply. */
  markCostUnknown(): void {
    if (this.turnUSD !== undefined) this.transcript.meter.spent(this.turnUSD, false);
  }

  private readCall(call: ToolCallUpdate): void {
    this.flush();
    const { status = 'pending' } = call;
    if (status !== 'pending') this.show(call);
    if ((status !== 'completed' && status !== 'failed') || this.refused.has(call.toolCallId))
      return;
    const output = (call.content ?? [])
      .flatMap((part) =>
        part.type === 'content' && part.content.type === 'text' ? part.content.text : [],
      )
      .join('\n');
    if (status === 'failed' && DENIED_BY_RULE.test(output)) this.refuse(call, output);
    else this.transcript.ran(status === 'failed' || effectOf(call) === 'execute' ? output : '');
  }

  private show(call: ToolCallUpdate): void {
    if (this.shown.has(call.toolCallId)) return;
    this.shown.add(call.toolCallId);
    const subject =
      effectOf(call) === 'execute' ? commandOf(call) : (pathsOf(call)[0] ?? call.title);
    this.transcript.called(toolOf(call), subject);
  }

  private readUsage({ used, size, cost }: UsageUpdate): void {
    const { transcript } = this;
    if (used > 0) transcript.thread.remember({ contextTokens: used, contextWindow: size });
    if (this.paidUSD === null) return;
    // Each reply reads the whole context, so at least this many tokens were used.
    transcript.meter.usedAtLeast(used);
    // An agent gives 0 for a model whose price it does not know.
    if (cost?.currency !== 'USD' || cost.amount <= 0) return;
    // Some agents restart their cost at zero when they load a session.
    if (this.turnUSD === undefined && cost.amount < this.paidUSD) this.paidUSD = 0;
    this.turnUSD = cost.amount - this.paidUSD;
    this.isCostCurrent = true;
    transcript.thread.remember({ costUSD: cost.amount });
    transcript.meter.spent(this.turnUSD);
  }
}

function toolOf(call: ToolCallUpdate): string {
  const effect = effectOf(call);
  return call.name ?? (effect === 'other' ? (call.title ?? 'tool') : effect);
}

const valuesOf = (option: SessionConfigOption) =>
  option.type === 'select'
    ? option.options
        .flatMap((entry) => ('options' in entry ? entry.options : entry))
        .map(({ value }) => value)
    : [];

/** One turn with an agent that speaks the Agent Client Protocol. */
export class AcpTurn {
  private inbox: ReadableStreamDefaultController<AnyMessage> | undefined;
  private readonly readable = new ReadableStream<AnyMessage>({
    start: (inbox) => void (this.inbox = inbox),
    cancel: () => (this.inbox = undefined),
  });
  /**
   * Set once the prompt is sent. Earlier updates are ignored, since loading a session replays its
   * history.
   */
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
    this.isCutShort = !this.transcript.hasResult && !this.prompted?.updates.isCostCurrent;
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
    if (!this.launch.namesModel) await this.chooseModel(agent, sessionId, configOptions ?? []);
    if (this.cancelled) return 'done';
    const paidUSD = this.agent.metered ? null : Number(transcript.thread.resumed?.costUSD ?? 0);
    this.prompted = {
      updates: new Updates(transcript, paidUSD),
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
    // The prompt is saved for the user to read, as it is for agents that take it on stdin.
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
    const { agentCapabilities: can, protocolVersion } = await agent.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(
        `it speaks version ${protocolVersion} of ACP, and Planloom speaks version ${PROTOCOL_VERSION}.`,
      );
    }
    // The agent finds the user's MCP servers in its own settings.
    const place: NewSessionRequest = { cwd: this.job.cwd, mcpServers: [] };
    const sessionId = this.transcript.thread.resumed?.id;
    const method = can?.loadSession
      ? 'session/load'
      : can?.sessionCapabilities?.resume && 'session/resume';
    if (sessionId && method) {
      try {
        this.launch.beforeLoad?.(sessionId);
        return { ...(await agent.request(method, { ...place, sessionId })), sessionId };
      } catch (error) {
        this.transcript.report.note(errorOf(error).message);
      }
    }
    if (sessionId) this.transcript.startAfresh();
    return agent.request('session/new', place);
  }

  private async chooseModel(
    agent: ClientContext,
    sessionId: string,
    options: SessionConfigOption[],
  ) {
    const value = this.job.work.settings.model;
    if (!value) return;
    // Categories are optional in ACP, so the model option may have to be found by its id or its
    // values.
    const option =
      options.find(({ category }) => category === 'model') ??
      options.find((option) => option.id === 'model' || valuesOf(option).includes(value));
    if (!option) throw new Error('it offers no choice of model. Name the model in its args.');
    await agent.request('session/set_config_option', { sessionId, configId: option.id, value });
  }

  private answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const updates = this.prompted?.updates;
    if (!updates || this.cancelled) return { outcome: { outcome: 'cancelled' } };
    const call = updates.merge(toolCall);
    const optionOf = (wanted: string) => options.find(({ kind }) => kind === wanted)?.optionId;
    // "Always allow" is never chosen, because it would be saved in the user's own settings.
    const allow = optionOf('allow_once');
    const refusal = refusalOf(call, this.job) ?? (allow ? null : 'It cannot be allowed only once.');
    if (refusal) updates.refuse(call, refusal);
    const optionId = refusal ? optionOf('reject_once') : allow;
    return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
  }
}
