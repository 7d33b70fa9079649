import type { SessionUpdate, ToolCallUpdate, UsageUpdate } from '@agentclientprotocol/sdk';
import type { Transcript } from '../transcript';
import { commandOf, pathsOf } from './permissions';

/** How an agent words a call that its own rules stopped, without asking. */
const DENIED_BY_RULE = /denied by policy|rule which prevents you|access denied|not in workspace/i;

/** Reads the updates of one turn into its transcript. */
export class Updates {
  private readonly calls = new Map<string, ToolCallUpdate>();
  private readonly shown = new Set<string>();
  private readonly refused = new Set<string>();
  private text = '';
  /** This turn's cost, as the agent last gave it. */
  private turnUSD: number | undefined;
  /** Whether the agent has done nothing since it gave that. */
  isPaidUp = false;

  /** `paidUSD` is the session's cost before this turn, or null if the adapter meters it instead. */
  constructor(
    private readonly transcript: Transcript,
    private paidUSD: number | null,
  ) {}

  read(update: SessionUpdate): void {
    if (/^(agent_|tool_call)/.test(update.sessionUpdate)) this.isPaidUp = false;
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

  /** All that is known of a call. An update holds only what has changed. */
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

  /** Passes on the message whose chunks have come so far. */
  flush(): void {
    this.transcript.said(this.text);
    this.text = '';
  }

  /** An agent's figure may leave out the reply that was cut short. */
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
    else this.transcript.ran(status === 'failed' || call.kind === 'execute' ? output : '');
  }

  private show(call: ToolCallUpdate): void {
    if (this.shown.has(call.toolCallId)) return;
    this.shown.add(call.toolCallId);
    const subject = call.kind === 'execute' ? commandOf(call) : (pathsOf(call)[0] ?? call.title);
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
    // Some agents count from nothing again when they load a session.
    if (this.turnUSD === undefined && cost.amount < this.paidUSD) this.paidUSD = 0;
    this.turnUSD = cost.amount - this.paidUSD;
    this.isPaidUp = true;
    transcript.thread.remember({ costUSD: cost.amount });
    transcript.meter.spent(this.turnUSD);
  }
}

const toolOf = ({ kind, name, title }: ToolCallUpdate) =>
  name ?? (kind && kind !== 'other' ? kind : (title ?? 'tool'));
