import { isError, type DiagnosticCode, type Fix } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import { applyEdits } from '../../base/text';
import { count, listOf, taskLabel } from '../../base/words';
import { analyzePlan, fixWorks, offerToWiden } from '../analyze';
import { chooseMode, declaresOrder } from '../build-graph';
import type { Analysis, Graph, Mode, PlanContext } from '../graph/graph';
import { describeShape, tiersOf } from '../graph/shape';
import { parsePlan } from '../parse';
import {
  allowsTeam,
  describeGroups,
  disjointGroups,
  guessedOrder,
  plainEdits,
  soloEdits,
  teamEdits,
  whyNoGain,
  type Wave,
} from './gain';

/** A mode, with the edit that puts the plan in it or the reason that there is none. */
interface ModeChoice {
  mode: Mode;
  /** `fix` and `whyNot` are both null for the plan's current mode. */
  fix: Fix | null;
  whyNot: string | null;
}

/**
 * The three modes that a plan can switch to. Each is computed lazily, since that parses the plan
 * again.
 */
function modeChoices(analysis: Analysis, context: PlanContext) {
  const { plan, graph } = analysis;

  function choice(mode: Mode, edits: () => Fix[], whyNoEdit: () => string): ModeChoice {
    if (mode === graph.mode) return { mode, fix: null, whyNot: null };
    const [fix] = edits();
    if (!fix) return { mode, fix: null, whyNot: whyNoEdit() };
    if (fixWorks(fix, analysis, context)) return { mode, fix, whyNot: null };
    const switched = analyzePlan(parsePlan(applyEdits(plan.text, fix.edits)), context);
    const error = switched.diagnostics.find(isError)?.message;
    return { mode, fix: null, whyNot: `In ${mode} mode the plan would have an error. ${error}` };
  }

  function whyNoTeam() {
    const guess = guessedOrder(plan, context);
    if (!guess) {
      return 'These tasks do not fall into waves of groups that share no file and no dependency, which a team needs.';
    }
    const [task, need] = [taskLabel(guess.task), taskLabel(guess.need)];
    return `${task} says too little to show that it is independent of ${need}, so their order is kept. Give the tasks \`depends_on\` lines.`;
  }

  const waves = once(() => (graph.mode === 'team' ? [] : disjointGroups(plan, context)));
  const plainMode = chooseMode(
    undefined,
    declaresOrder(plan.tasks, context.config),
    context.config,
  ).mode;
  const keptSection = () =>
    `The Execution Mode section holds more than the mode, and that would be lost. To run in ${plainMode} mode, delete it yourself.`;
  return {
    waves,
    /** The mode that the plan has with no Execution Mode section: graph or sequential. */
    plain: once(() => choice(plainMode, () => plainEdits(plan), keptSection)),
    solo: once(() =>
      choice(
        'solo',
        () => soloEdits(plan),
        () => 'The Execution Mode block has an error.',
      ),
    ),
    team: once(() => choice('team', () => teamEdits(plan, waves(), context), whyNoTeam)),
  };
}

type ModeChoices = ReturnType<typeof modeChoices>;

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}

/** The rule-based verdict on whether a plan should run solo or as a team. */
export interface Critique {
  verdict: 'keep' | 'go-solo' | 'go-team';
  /** One sentence. */
  summary: string;
  reasons: string[];
  /** The edit that applies the verdict. */
  fix: Fix | null;
  /**
   * The edits that switch the plan's mode before approval. Null if it is in that mode already, or
   * cannot be.
   */
  toSolo: Fix | null;
  toTeam: Fix | null;
  /** Graph or sequential, then solo, then team. */
  modes: ModeChoice[];
}

type Judgement = Pick<Critique, 'verdict' | 'summary' | 'reasons'>;

const MOST_REASONS = 5;

/**
 * Advises solo if workstreams overlap or a team would save no time, and a team if there are
 * disjoint groups.
 */
export function critiquePlan(analysis: Analysis, context: PlanContext): Critique {
  const { graph } = analysis;
  const choices = modeChoices(analysis, context);
  const { plain, solo, team } = choices;
  const judgement =
    judgeOverlap(analysis) ??
    judgeErrors(analysis) ??
    (graph.mode === 'team' ? judgeTeam(analysis) : judgeOthers(graph, choices, context));
  const advised = { keep: null, 'go-solo': solo, 'go-team': team }[judgement.verdict];
  return {
    ...judgement,
    fix: advised?.().fix ?? null,
    get toSolo() {
      return solo().fix;
    },
    get toTeam() {
      return team().fix;
    },
    get modes() {
      return [plain(), solo(), team()];
    },
  };
}

const messagesOf = ({ diagnostics }: Analysis, ...codes: DiagnosticCode[]) =>
  diagnostics
    .filter(({ code }) => codes.includes(code))
    .slice(0, MOST_REASONS)
    .map(({ message }) => message);

function judgeOverlap(analysis: Analysis): Judgement | undefined {
  if (analysis.graph.mode !== 'team') return undefined;
  const scopes = messagesOf(analysis, 'scope-overlap');
  const reasons = scopes.length > 0 ? scopes : messagesOf(analysis, 'file-overlap');
  const summary = 'Go solo, or order the workstreams: they write the same files.';
  return reasons.length > 0 ? { verdict: 'go-solo', summary, reasons } : undefined;
}

function judgeErrors({ diagnostics }: Analysis): Judgement | undefined {
  const errors = diagnostics.filter(isError);
  if (errors.length === 0) return undefined;
  return {
    verdict: 'keep',
    summary: `Solo or team cannot be judged while the plan has ${count(errors.length, 'error')}.`,
    reasons: errors.slice(0, MOST_REASONS).map(({ message }) => message),
  };
}

function judgeTeam(analysis: Analysis): Judgement {
  const { tasks, workstreams, concurrency } = analysis.graph;
  const cause = whyNoGain(analysis.graph);
  if (cause) {
    const reasons = [`Nothing would run side by side: ${cause}.`];
    return { verdict: 'go-solo', summary: 'Go solo: this team would save no time.', reasons };
  }
  const pending = tasks.filter(({ done }) => !done);
  if (pending.length === 0) return ALL_DONE;
  const unknown = workstreams.filter(({ scope }) => scope.length === 0).map(({ id }) => id);
  const rounds = Math.max(tiersOf(pending).length, Math.ceil(pending.length / concurrency));
  return {
    verdict: 'keep',
    summary: 'Keep the team: its workstreams can run side by side.',
    reasons: [
      unknown.length > 0
        ? `Overlap cannot be ruled out for ${listOf(unknown)}, whose scope names no path.`
        : 'Workstreams that run together share no path.',
      describeGain(pending.length, rounds),
      ...messagesOf(analysis, 'hidden-dependency'),
    ],
  };
}

const ALL_DONE: Judgement = {
  verdict: 'keep',
  summary: 'Every task is done, so the mode does not matter.',
  reasons: [],
};

function judgeOthers(graph: Graph, choices: ModeChoices, context: PlanContext): Judgement {
  const pending = graph.tasks.filter(({ done }) => !done);
  const keep = (summary: string, ...reasons: string[]): Judgement => ({
    verdict: 'keep',
    summary,
    reasons,
  });
  const serial = 'Keep one task at a time: a team would save no time.';
  if (pending.length === 0) return ALL_DONE;
  if (pending.length === 1) return keep(serial, 'There is only one task to run.');
  if (!allowsTeam(context)) return keep(serial, 'The config allows only one agent at a time.');
  if (graph.mode === 'graph' && tiersOf(pending).length < pending.length) {
    const summary = 'Keep the graph: independent tasks already run side by side.';
    return keep(summary, `The plan has ${describeShape(graph)}.`);
  }
  const { whyNot } = choices.team();
  const offer = offerToWiden(context);
  if (whyNot)
    return keep('Keep one task at a time: this plan cannot be a team as it stands.', whyNot, offer);
  const waves = choices.waves();
  if (waves.length === 0) {
    return keep(
      serial,
      'The tasks form no groups that are free of shared files and dependencies.',
      offer,
    );
  }
  const longest = (wave: Wave) => Math.max(...wave.map((tasks) => tasks.length));
  const slots = context.config.concurrency.maxParallelSubagents;
  const rounds = waves.reduce(
    (sum, wave) => sum + Math.max(longest(wave), Math.ceil(wave.flat().length / slots)),
    0,
  );
  return {
    verdict: 'go-team',
    summary: 'This could be a team: it has groups of tasks that can run side by side.',
    reasons: [
      ...describeGroups(waves).slice(0, MOST_REASONS),
      describeGain(pending.length, rounds),
    ],
  };
}

const describeGain = (tasks: number, rounds: number) =>
  `If tasks take equally long, the team takes about ${count(rounds, 'round')} and solo takes ${tasks}.`;

/**
 * These errors leave no graph to critique. Others, such as overlapping scopes, are part of the
 * critique.
 */
const UNREADABLE: DiagnosticCode[] = ['no-tasks', 'too-large', 'mode-syntax', 'mode-schema'];

/** Analyzes a plan for a critique. Throws a `Refusal` if the plan has no graph. */
export function judgeable(file: string, text: string, context: PlanContext): Analysis {
  const analysis = analyzePlan(parsePlan(text), context);
  const fatal = analysis.diagnostics.filter(({ code }) => UNREADABLE.includes(code));
  if (fatal.length > 0) throw new Refusal(problemsIn(file, text, fatal));
  return analysis;
}
