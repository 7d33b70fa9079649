import type { RunTask } from '../../engine/run/core/spec';
import { describeProposal, describeSetupOffer } from '../../engine/run/describe';
import type { Proposal } from '../../engine/run/proposal';
import { verdictLines } from './critique';
import { problemLine } from './diagnostics';
import { indent, section, table } from './layout';
import { styled, type Line } from './terminal';

export function proposalLines(proposal: Proposal): Line[] {
  const { spec, warnings, critique, suggestedSetup } = proposal;
  const offer = suggestedSetup ? [{ message: describeSetupOffer(suggestedSetup) }] : [];
  const tasks = new Map(spec.tasks.map((task) => [task.id, task]));
  const facts = describeProposal(proposal).flatMap(({ label, lines }) =>
    lines.map((line, index) => [styled('dim', index === 0 ? label : ''), line]),
  );
  return [
    [styled('bold', spec.title)],
    ...spec.tiers.flatMap((tier, index) =>
      section(`Tier ${index + 1}`, tier.flatMap((id) => tasks.get(id) ?? []).flatMap(taskLines)),
    ),
    ...section('The run', table(facts)),
    ...section('Critique', verdictLines(critique)),
    ...section(
      'Warnings',
      [...warnings, ...offer].map((warning) => problemLine(warning, 'warning')),
    ),
    '',
  ];
}

function taskLines(task: RunTask): Line[] {
  const title = [styled('cyan', task.id), `  ${task.name}  `];
  if (task.done) return [[...title, styled('dim', '(done already: skipped)')]];
  const how = [
    task.role ? `${task.agent} as ${task.role}` : task.agent,
    task.isolation,
    ...(task.workstream ? [`workstream ${task.workstream}`] : []),
  ];
  const needs = task.needs.map(({ id, reason, why }) =>
    reason === 'declared' || reason === 'order' ? id : `${id} (${why})`,
  );
  const lists = Object.entries({ needs, writes: task.writes, reads: task.reads })
    .filter(([, items]) => items.length > 0)
    .map(([label, items]) => [styled('dim', ` ${label} `), items.join(', ')]);
  return [[...title, styled('dim', `(${how.join(', ')})`)], ...indent(lists)];
}
