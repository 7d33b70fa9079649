import {
  applyChanges,
  invalidAnswer,
  itemsOf,
  lineOf,
  objectIn,
  scopeChanges,
  type EdgeChange,
  type ScopeChange,
} from '../../advice/answer';
import { advicePrompt, ask, type Advice, type AdviceRequest } from '../../advice/ask';
import { defaultAgent, runsScripts } from '../../agents/inspect';
import { Refusal } from '../../base/refusal';
import type { Config } from '../../plan/config/config';
import { critiquePlan, judgeable, type Critique } from '../../plan/critique/critique-plan';
import type { Graph } from '../../plan/graph/graph';
import {
  analyzeForAnnotating,
  draftFor,
  writeDraft,
  type Annotated,
} from '../../plan/infer/annotate';

/** The agent to ask for advice. Null for the `shell` agent, which only runs commands. */
export function advisorIn(config: Config) {
  const agent = defaultAgent(config);
  return agent && !runsScripts(agent) ? agent : null;
}

export interface EdgeAdvice extends Annotated, Advice {
  changes: EdgeChange[];
}

const EDGES_FORM = {
  changes: [{ task: '<id>', need: '<id>', action: 'add | remove', reason: '<why>' }],
};

/**
 * Like `annotatePlan`, but an agent reviews the inferred dependencies, and its valid changes are
 * applied.
 */
export async function adviseOnEdges(request: AdviceRequest): Promise<EdgeAdvice> {
  const { text, context, agent } = request;
  const analysis = analyzeForAnnotating(text, context);
  const draft = draftFor(analysis, context);
  if (draft.size === 0) {
    throw new Refusal('This plan already declares its order, so there is nothing to review.');
  }
  const question = [
    'Each task will run in its own git worktree, and sees only the work of the tasks that it depends on, directly or through others.',
    `The depends_on lines of these tasks were inferred by rules: ${[...draft.keys()].join(', ')}. Check them.`,
    'Add a dependency where a task uses the work of another. Remove one only if you are sure that it is not needed:',
    'a missing dependency breaks the run, and an extra one only costs time. If all is well, give no changes.',
  ];
  const annotated = writeDraft(draft, analysis, context).text;
  const { answer, costUSD } = await ask(request, advicePrompt(question, EDGES_FORM, annotated));

  const { changes: proposed } = objectIn(answer, 'changes', agent);
  if (!Array.isArray(proposed)) throw invalidAnswer(agent, '"changes" is not a list', answer);
  const rejected: string[] = [];
  const changes = applyChanges(itemsOf(proposed, rejected), { draft, analysis, context, rejected });
  return { ...writeDraft(draft, analysis, context), changes, rejected, costUSD };
}

export interface ModeAdvice extends Pick<Critique, 'verdict' | 'summary' | 'reasons'>, Advice {
  scopes: ScopeChange[];
}

const VERDICTS = ['keep', 'go-solo', 'go-team'] as const;

const MODE_FORM = {
  verdict: VERDICTS.join(' | '),
  summary: '<one sentence>',
  reasons: ['<why>'],
  scopes: [{ workstream: '<id>', add: ['<path>'], remove: ['<path>'], reason: '<why>' }],
};

/**
 * Asks an agent whether the plan should run solo or as a team, and whether its scopes are right. It
 * changes nothing.
 */
export async function adviseOnMode(request: AdviceRequest): Promise<ModeAdvice> {
  const { text, context, agent } = request;
  const analysis = judgeable(context.planPath ?? 'plan', text, context);
  const { graph } = analysis;
  const prompt = advicePrompt(
    modeQuestion(graph, critiquePlan(analysis, context)),
    MODE_FORM,
    text,
  );
  const { answer, costUSD } = await ask(request, prompt);

  const fields = objectIn(answer, 'verdict', agent);
  const verdict = VERDICTS.find((known) => known === fields.verdict);
  if (!verdict) throw invalidAnswer(agent, `"verdict" is none of ${VERDICTS.join(', ')}`, answer);
  const summary = lineOf(fields.summary);
  if (!summary) throw invalidAnswer(agent, 'it has no "summary"', answer);
  const rejected: string[] = [];
  return {
    // A verdict that recommends the plan's current mode means `keep`.
    verdict: verdict === `go-${graph.mode}` ? 'keep' : verdict,
    summary,
    reasons: itemsOf(fields.reasons, rejected).map(lineOf).filter(Boolean),
    scopes: scopeChanges(itemsOf(fields.scopes, rejected), graph, context, rejected),
    rejected,
    costUSD,
  };
}

const modeQuestion = ({ modeReason, workstreams }: Graph, { summary, reasons }: Critique) => [
  'A plan runs solo, one task at a time, or as a team, whose workstreams run side by side, each writing only within its scope.',
  "A team is wrong if its workstreams write the same files, if one uses another's output without blocked_by, or if it saves no time.",
  'Solo is wrong if the tasks fall into independent groups, each large enough to save time.',
  `As it stands: ${modeReason}`,
  ...workstreams.map(
    ({ id, scope, blockedBy, tasks }) =>
      `Workstream ${JSON.stringify({ id, scope, blocked_by: blockedBy, tasks })}`,
  ),
  `A mechanical check says: ${[summary, ...reasons].join(' ')}`,
  'Challenge that call. Look for shared files that the plan leaves out, such as manifests, lockfiles and index files.',
  'Under "scopes", give only the workstreams whose scope should change.',
];
