import { Refusal } from '../src/engine/base/refusal';
import { applyEdits } from '../src/engine/base/text';
import { analyzePlan } from '../src/engine/plan/analyze';
import { defaultConfig } from '../src/engine/plan/config/parse-config';
import { lineEnd } from '../src/engine/plan/graph/edits';
import { ancestryOf } from '../src/engine/plan/graph/order';
import { tiersOf } from '../src/engine/plan/graph/shape';
import { annotatePlan } from '../src/engine/plan/infer/annotate';
import { parsePlan } from '../src/engine/plan/parse';
import { lineStart } from '../src/engine/plan/read/markdown/lines';
import { leavesOf, resolveReference } from '../src/engine/plan/read/references/targets';

export interface Sample {
  name: string;
  text: string;
}

const context = { config: defaultConfig() };
const graphOf = (text: string) => analyzePlan(parsePlan(text), context).graph;

/** A ticked task holds nobody back, which would hide edges on both sides. */
export const unticked = (text: string) => text.replace(/^(\s*[-*+] \[)[xX]\]/gm, '$1 ]');

/** Other fields that restate the order. */
const ORDER_FIELD =
  /^\W*(blocks|unblocks|wave|(can )?(run )?(in )?parallel\w*( with)?|prerequisites?|depends[ _]on|dependencies|blocked[ _]by)\W*[:：].*$/gim;

/** The plan as if its author had declared nothing: annotations go with their comments. */
export function withoutDependencies(text: string): string {
  const spans = parsePlan(text).tasks.flatMap(({ annotations }) => annotations.map((a) => a.span));
  const edits = spans.map(({ start, end }) => {
    // Another field may share the line.
    const alone = /^\W*$/.test(text.slice(lineStart(text, start), start));
    return { span: { start: alone ? lineStart(text, start) : start, end }, text: '' };
  });
  return applyEdits(text, edits).replace(ORDER_FIELD, '');
}

const eachAnnotated = (text: string, value: string) =>
  applyEdits(
    text,
    parsePlan(text).tasks.map(({ heading }) => {
      const end = lineEnd(text, heading.end);
      return { span: { start: end, end }, text: `\n\n**depends_on:** ${value}\n` };
    }),
  );

const METHODS = {
  annotate: (text: string) => annotatePlan(text, context).text,
  'shared files alone': (text: string) => eachAnnotated(text, 'none'),
  'written order': (text: string) => text,
};

/** Over the plans that declare an edge: how many hold once their lines are removed and inferred. */
export function agreementOf(samples: Sample[]) {
  const totals = { plans: 0, tasks: 0, edges: 0, declaredTiers: 0, runTiers: 0 };
  const methods = Object.fromEntries(Object.keys(METHODS).map((m) => [m, { kept: 0, tiers: 0 }]));
  for (const sample of samples) {
    const text = unticked(sample.text);
    const plan = parsePlan(text);
    const declared = plan.tasks.map(({ id, annotations }) => {
      const targets = annotations
        .flatMap((a) => a.references)
        .map((r) => resolveReference(plan, r));
      const needs = targets
        .filter(({ length }) => length === 1)
        .flat()
        .flatMap(leavesOf);
      return { id, needs: [...new Set(needs)].filter((need) => need !== id) };
    });
    const edges = declared.flatMap(({ id, needs }) => needs.map((need) => [id, need]));
    if (edges.length === 0) continue;
    totals.plans++;
    totals.tasks += declared.length;
    totals.edges += edges.length;
    totals.declaredTiers += tiersOf(declared).length;
    totals.runTiers += graphOf(text).tiers.length;

    const bare = withoutDependencies(text);
    const left = parsePlan(bare).tasks;
    if (left.length !== declared.length || left.some(({ annotations }) => annotations.length > 0)) {
      throw new Error(`The dependencies of ${sample.name} could not be removed cleanly.`);
    }
    for (const [name, method] of Object.entries(METHODS)) {
      const { tasks, tiers } = graphOf(method(bare));
      const needs = new Map(tasks.map((task) => [task.id, task.needs.map(({ id }) => id)]));
      const ancestry = ancestryOf(tiers.flat(), (id) => needs.get(id) ?? []);
      methods[name].kept += edges.filter(([id, need]) => ancestry.follows(id, need)).length;
      methods[name].tiers += tiers.length;
    }
  }
  return { ...totals, methods };
}

/** For each plan as it was published: its tiers before annotating, divided by those after. */
export const gainsOf = (samples: Sample[]) =>
  samples.flatMap(({ text }) => {
    try {
      const { tiersBefore, tiersAfter } = annotatePlan(unticked(text), context);
      return tiersBefore.length / tiersAfter.length;
    } catch (error) {
      if (error instanceof Refusal) return [];
      throw error;
    }
  });
