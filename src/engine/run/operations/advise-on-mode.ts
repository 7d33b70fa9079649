import {
  invalidAnswer,
  itemsOf,
  lineOf,
  objectIn,
  scopeChanges,
  type ScopeChange,
} from '../../advice/answer';
import { advicePrompt, ask, type Advice, type AdviceRequest } from '../../advice/ask';
import { critiquePlan, judgeable, type Critique } from '../../plan/critique/critique-plan';
import type { Graph } from '../../plan/graph/graph';

export interface ModeAdvice extends Pick<Critique, 'verdict' | 'summary' | 'reasons'>, Advice {
  scopes: ScopeChange[];
}

const VERDICTS = ['keep', 'go-solo', 'go-team'] as const;

const FORM = {
  verdict: VERDICTS.join(' | '),
  summary: '<one sentence>',
  reasons: ['<why>'],
  scopes: [{ workstream: '<id>', add: ['<path>'], remove: ['<path>'], reason: '<why>' }],
};

/** An agent's challenge to the solo or team call and to the scopes. It only proposes. */
export async function adviseOnMode(request: AdviceRequest): Promise<ModeAdvice> {
  const { text, context, agent } = request;
  const analysis = judgeable(context.planPath ?? 'plan', text, context);
  const { graph } = analysis;
  const prompt = advicePrompt(question(graph, critiquePlan(analysis, context)), FORM, text);
  const { answer, costUSD } = await ask(request, prompt);

  const fields = objectIn(answer, 'verdict', agent);
  const verdict = VERDICTS.find((known) => known === fields.verdict);
  if (!verdict) throw invalidAnswer(agent, `"verdict" is none of ${VERDICTS.join(', ')}`, answer);
  const summary = lineOf(fields.summary);
  if (!summary) throw invalidAnswer(agent, 'it has no "summary"', answer);
  const rejected: string[] = [];
  return {
    // To tell a team to be a team is to agree with it.
    verdict: verdict === `go-${graph.mode}` ? 'keep' : verdict,
    summary,
    reasons: itemsOf(fields.reasons, rejected).map(lineOf).filter(Boolean),
    scopes: scopeChanges(itemsOf(fields.scopes, rejected), graph, context, rejected),
    rejected,
    costUSD,
  };
}

const question = ({ modeReason, workstreams }: Graph, { summary, reasons }: Critique) => [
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
