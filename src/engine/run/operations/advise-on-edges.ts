import {
  applyChanges,
  invalidAnswer,
  itemsOf,
  objectIn,
  type EdgeChange,
} from '../../advice/answer';
import { advicePrompt, ask, type Advice, type AdviceRequest } from '../../advice/ask';
import { Refusal } from '../../base/refusal';
import {
  analyzeForAnnotating,
  draftFor,
  writeDraft,
  type Annotated,
} from '../../plan/infer/annotate';

export interface EdgeAdvice extends Annotated, Advice {
  changes: EdgeChange[];
}

const FORM = {
  changes: [{ task: '<id>', need: '<id>', action: 'add | remove', reason: '<why>' }],
};

/** `annotatePlan`, with those of an agent's changes to the inferred edges that prove sound. */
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
  const { answer, costUSD } = await ask(request, advicePrompt(question, FORM, annotated));

  const { changes: proposed } = objectIn(answer, 'changes', agent);
  if (!Array.isArray(proposed)) throw invalidAnswer(agent, '"changes" is not a list', answer);
  const rejected: string[] = [];
  const changes = applyChanges(itemsOf(proposed, rejected), { draft, analysis, context, rejected });
  return { ...writeDraft(draft, analysis, context), changes, rejected, costUSD };
}
