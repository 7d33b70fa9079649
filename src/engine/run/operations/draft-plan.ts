import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { ask } from '../../advice/ask';
import {
  draftingPrompt,
  missingRequirements,
  readReply,
  reviewDraft,
  withoutRepeats,
  type Brief,
  type DraftReply,
  type DraftReview,
} from '../../advice/drafting';
import { totalUSD } from '../../base/money';
import { messageOf, Refusal } from '../../base/refusal';
import { count, formatCost } from '../../base/words';
import type { JobProgress } from '../../jobs/job';
import { findRoot, planContext } from '../../plan/disk/context';
import { freePath, newPlanPath, readPlanFile } from '../../plan/disk/plan-file';
import type { PlanContext } from '../../plan/graph/graph';
import { describeShape } from '../../plan/graph/shape';
import { parsePlan } from '../../plan/parse';
import { isInstalled } from '../../platform/exec';
import { causeOf, gh } from '../publishing/github';
import { advisorIn } from './advise';

export interface DraftOptions {
  /** What to build. With `from`, it is optional and adds instructions. */
  idea?: string;
  /** The path of a document, or the URL of a GitHub issue, to turn into a plan. */
  from?: string;
  /** A path in the repository. The default is the current folder. */
  cwd?: string;
  /** Where to write the plan. The default is a new file in the repository's folder of plans. */
  out?: string;
  agent?: string;
  /** Aborting it stops the agent. */
  signal?: AbortSignal;
  onProgress?: (progress: DraftProgress) => void;
  /** Answers the agent's question. Without an answer, drafting ends and returns the question. */
  answer?: (question: string) => Promise<string | undefined> | string | undefined;
  /** Called each time the plan has been written. Return a change in words to have it revised. */
  revise?: (
    plan: DraftResult & { file: string },
  ) => Promise<string | undefined> | string | undefined;
}

export interface DraftProgress {
  agent: string;
  /** Counts the agent's replies from 1, including the one in progress. */
  round: number;
  /** What the agent was asked to fix in this round. */
  feedback: string[];
  activity: string | null;
  /** The cost of all rounds so far. Null if the agent does not report its cost. */
  costUSD: number | null;
}

/** What `planloom plan --json` prints. */
export interface DraftResult {
  /** The plan's absolute path. Null if drafting ended at a question before a plan was written. */
  file: string | null;
  /** The agent's question, if it went unanswered. */
  question: string | null;
  agent: string;
  rounds: number;
  costUSD: number | null;
  /** Such as "6 tasks in 3 tiers, up to 3 at once". */
  shape: string | null;
  /** The plan's warnings that the agent did not fix. */
  warnings: string[];
  /** The requirements of the source document that no task seems to cover. */
  uncovered: string[];
}

/** The most drafts that the agent may write. The count starts again for each revision. */
const MOST_DRAFTS = 4;
const MOST_QUESTIONS = 3;
/** In characters. A longer source would not fit in a model's context beside the code. */
const LONGEST_SOURCE = 400_000;

/**
 * Has a read-only agent draft a plan, and writes it to a new file. It starts no run. Throws a
 * `Refusal` if no agent was started.
 */
export async function draftPlan(options: DraftOptions): Promise<DraftResult> {
  const { idea = '', from, out, revise } = options;
  const cwd = resolve(options.cwd ?? '');
  if (!idea.trim() && !from)
    throw new Refusal('Say what to build, or name a document to plan from.');
  if (out && existsSync(resolve(cwd, out)))
    throw new Refusal(
      `${out} exists already, and Planloom never overwrites a file. Choose another name.`,
    );
  const { context, configProblems } = planContext(join(cwd, 'draft.plan.md'));
  if (configProblems.length > 0) throw new Refusal(configProblems);
  const agent = options.agent ?? advisorIn(context.config);
  if (!agent) {
    const message =
      'Drafting a plan needs a coding agent, such as claude, codex or gemini. Install one, or name one.';
    throw new Refusal([{ code: 'no-agent', message }]);
  }
  const source = from ? await readSource(from, cwd) : undefined;
  const brief: Brief = { idea: idea.trim(), source, answers: [], changes: [] };
  const drafter = new Drafter(brief, { ...options, agent, context });
  const pathFor = (title = idea) =>
    out ? resolve(cwd, out) : newPlanPath(findRoot(cwd) ?? cwd, title, Date.now());

  let [file, current]: (string | undefined)[] = [];
  let result: DraftResult = {
    file: null,
    question: null,
    agent,
    rounds: 0,
    costUSD: null,
    shape: null,
    warnings: [],
    uncovered: [],
  };
  for (;;) {
    const drafted = await drafter.draft(current).catch((error: unknown) => {
      if (!drafter.rejected) throw error;
      const kept = writeNew(
        (file ?? pathFor(parsePlan(drafter.rejected).title)).replace(/(\.md)?$/, '.draft.md'),
        drafter.rejected,
      );
      throw new Error(`${messageOf(error)}\nThe last draft is kept in ${relative(cwd, kept)}.`, {
        cause: error,
      });
    });
    result = { ...result, rounds: drafter.rounds, costUSD: drafter.costUSD };
    if ('question' in drafted) return { ...result, question: drafted.question };
    const { analysis, warnings, uncovered } = drafted;
    const { text, title } = analysis.plan;
    // A revision replaces the plan that it was made from, unless the user has edited that meanwhile.
    if (file && existsSync(file) && readPlanFile(file) === current) writeFileSync(file, text);
    else file = writeNew(file ?? pathFor(title), text);
    result = { ...result, file, shape: describeShape(analysis.graph), warnings, uncovered };
    const change = (await revise?.({ ...result, file }))?.trim();
    if (!change) return result;
    brief.changes.push(change);
    current = readPlanFile(file);
  }
}

type Drafted = Pick<DraftReview, 'analysis' | 'warnings'> & Pick<DraftResult, 'uncovered'>;

/** Runs the rounds between the agent and Planloom's review, and adds up their cost. */
class Drafter {
  private readonly costs: (number | null)[] = [];
  /** The latest draft, while no valid one has been made. */
  rejected: string | undefined;

  constructor(
    private readonly brief: Brief,
    private readonly options: DraftOptions & { agent: string; context: PlanContext },
  ) {}

  get rounds() {
    return this.costs.length;
  }

  get costUSD() {
    return totalUSD(this.costs);
  }

  /** Returns the latest draft that has no errors, or a question that nobody answered. */
  async draft(draft: string | undefined): Promise<Drafted | { question: string }> {
    const { brief, options } = this;
    let feedback: string[] = [];
    let valid: Drafted | undefined;
    let [drafts, questions, advised] = [0, 0, false];
    while (drafts < MOST_DRAFTS) {
      let reply: DraftReply;
      const canAsk = questions < MOST_QUESTIONS && !valid;
      try {
        reply = await this.round(draft, feedback, canAsk);
      } catch (error) {
        // A cap or a crash while the plan was being improved does not lose the plan.
        if (!valid || options.signal?.aborted) throw error;
        return this.accept({ ...valid, warnings: [...valid.warnings, messageOf(error)] });
      }
      if ('question' in reply) {
        if (!canAsk) break;
        const answer = (await options.answer?.(reply.question))?.trim();
        if (!answer) return reply;
        brief.answers.push({ question: reply.question, answer });
        questions++;
        continue;
      }
      const { analysis, errors, warnings, advice } = reviewDraft(reply.draft, options.context);
      const missing = brief.source ? missingRequirements(brief.source.text, analysis.plan) : [];
      if (errors.length === 0)
        valid = { analysis, warnings, uncovered: withoutRepeats(reply.uncovered, missing) };
      if (reply.draft.trim()) this.rejected = reply.draft;
      // Advice is given only once, since the agent may have a reason to ignore it, and only on a
      // draft that has tasks.
      const advises: boolean = !advised && analysis.graph.tasks.length > 0;
      const unmet = withoutRepeats(reply.uncovered, missing).slice(reply.uncovered.length);
      const suggestions = [
        ...advice,
        ...unmet.map((each) => `No task seems to cover this part of the source: ${each}`),
      ];
      feedback = [...errors, ...warnings, ...(advises ? suggestions : [])];
      if (feedback.length === 0 || (valid && reply.draft === draft)) break;
      [draft, advised, drafts] = [reply.draft, advised || advises, drafts + 1];
    }
    if (valid) return this.accept(valid);
    const cause = feedback[0]
      ? ` The first problem in its last draft: ${feedback[0]}`
      : ' It only asked questions.';
    throw new Error(
      `${options.agent} gave no valid plan in ${count(this.rounds, 'round')} (cost: ${formatCost(this.costUSD)}).${cause}`,
    );
  }

  private accept(drafted: Drafted): Drafted {
    this.rejected = undefined;
    return drafted;
  }

  private async round(
    draft: string | undefined,
    feedback: string[],
    canAsk: boolean,
  ): Promise<DraftReply> {
    const { agent, context, signal, onProgress } = this.options;
    const spentUSD = totalUSD(this.costs.map((cost) => cost ?? 0)) ?? 0;
    const report = ({ activity, costUSD }: JobProgress) => {
      const known = costUSD === null && this.rounds > 0 ? this.costs : [...this.costs, costUSD];
      onProgress?.({ agent, round: this.rounds + 1, feedback, activity, costUSD: totalUSD(known) });
    };
    const prompt = draftingPrompt(this.brief, context, { canAsk, draft, feedback });
    report({ activity: null, costUSD: null });
    const { answer, costUSD } = await ask({ agent, context, signal, onProgress: report }, prompt, {
      work: 'draft',
      spentUSD,
    });
    this.costs.push(costUSD);
    return readReply(answer);
  }
}

async function readSource(from: string, cwd: string): Promise<NonNullable<Brief['source']>> {
  const text = /^https?:\/\//i.test(from)
    ? await readIssue(from, cwd)
    : readPlanFile(resolve(cwd, from), 'document');
  if (!text.trim()) throw new Refusal(`${from} is empty, so there is nothing to plan from.`);
  if (text.includes('\0')) throw new Refusal(`${from} is not UTF-8 text. Save it as UTF-8.`);
  if (text.length > LONGEST_SOURCE)
    throw new Refusal(
      `${from} is longer than ${LONGEST_SOURCE / 1000} KB. Plan from one part of it at a time.`,
    );
  return { name: from, text: text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n') };
}

const ISSUE_TEMPLATE =
  '# {{.title}}\n\n{{.body}}\n{{range .comments}}\n## Comment by {{.author.login}}\n\n{{.body}}\n{{end}}';

async function readIssue(url: string, cwd: string): Promise<string> {
  if (!/\/issues\/\d+(?:[/?#]|$)/.test(url))
    throw new Refusal(
      `${url} is not the address of a GitHub issue. Save the page as a text file, and plan from that.`,
    );
  if (!isInstalled('gh'))
    throw new Refusal('Reading an issue needs gh, the GitHub CLI, which was not found.');
  const result = await gh(cwd, [
    'issue',
    'view',
    url,
    '--json',
    'title,body,comments',
    '--template',
    ISSUE_TEMPLATE,
  ]);
  if (result.failed) throw new Refusal(`gh could not read ${url}: ${causeOf(result)}`);
  return result.stdout;
}

/** Writes a file under this name or, if that has been taken, under the next free one. */
function writeNew(wanted: string, text: string): string {
  const file = freePath(wanted);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { flag: 'wx' });
  return file;
}
