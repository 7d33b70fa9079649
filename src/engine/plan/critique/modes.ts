import { isError, type Fix } from '../../base/diagnostic';
import { applyEdits } from '../../base/text';
import { taskLabel } from '../../base/words';
import { analyzePlan, fixWorks } from '../analyze';
import { chooseMode, declaresOrder } from '../graph/choose-mode';
import type { Analysis, Mode, PlanContext } from '../graph/graph';
import { parsePlan } from '../parse';
import { disjointGroups, guessedOrder } from './groups';
import { plainEdits, soloEdits, teamEdits } from './switch';

/** A mode, with the edit that puts the plan in it or the reason that there is none. */
export interface ModeChoice {
  mode: Mode;
  /** Both are null for the mode that the plan is in. */
  fix: Fix | null;
  whyNot: string | null;
}

/** The three modes of a plan. Each is worked out on first use, since that reads the plan again. */
export function modeChoices(analysis: Analysis, context: PlanContext) {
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

export type ModeChoices = ReturnType<typeof modeChoices>;

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}
