import {
  describeProposal,
  describeSetupOffer,
  type Proposal,
  type RunTask,
} from '../../engine/api/runs';
import { problemLine, verdictLines } from './diagnostics';
import {
  columnsOf,
  paragraph,
  proseTable,
  section,
  styled,
  type Line,
  type Part,
} from './terminal';

export function proposalLines(proposal: Proposal): Line[] {
  const { spec, warnings, critique, suggestedSetup } = proposal;
  const offer = suggestedSetup ? [{ message: describeSetupOffer(suggestedSetup) }] : [];
  const columns = columnsOf(process.stderr) - 2;
  const tasks = new Map(spec.tasks.map((task) => [task.id, task]));
  const idWidth = Math.max(...spec.tasks.map(({ id }) => id.length));
  const facts = describeProposal(proposal).flatMap(({ label, lines }) =>
    lines.map((line, index): [Part, string] => [styled('dim', index === 0 ? label : ''), line]),
  );
  return [
    [styled('bold', spec.title)],
    ...spec.tiers.flatMap((tier, index) =>
      section(
        `Tier ${index + 1}`,
        tier
          .flatMap((id) => tasks.get(id) ?? [])
          .flatMap((task) => taskLines(task, idWidth, columns)),
      ),
    ),
    ...section('The run', proseTable(facts, columns)),
    ...section(
      'Could help',
      proposal.offers.flatMap(({ title, detail }) => paragraph([], `${title}. ${detail}`, columns)),
    ),
    ...section('Critique', verdictLines(critique, columns)),
    ...section(
      'Warnings',
      [...warnings, ...offer].map((warning) => problemLine(warning, 'warning')),
    ),
    '',
  ];
}

function taskLines(task: RunTask, idWidth: number, columns: number): Line[] {
  const name = task.name === task.id ? '' : `${task.name}  `;
  const title = [styled('cyan', task.id.padEnd(idWidth)), `  ${name}`];
  if (task.done) return [[...title, styled('dim', '(done already: skipped)')]];
  const how = [
    task.role ? `${task.agent} as ${task.role}` : task.agent,
    task.isolation,
    ...(task.workstream && task.workstream !== task.id ? [`workstream ${task.workstream}`] : []),
  ];
  const needs = task.needs.map(({ id, reason, why }) =>
    reason === 'declared' || reason === 'order' ? id : `${id} (${why})`,
  );
  const margin = ' '.repeat(idWidth + 2);
  const lists = Object.entries({ needs, writes: task.writes, reads: task.reads })
    .filter(([, items]) => items.length > 0)
    .flatMap(([label, items]) =>
      paragraph([margin, styled('dim', `${label} `)], items.join(', '), columns),
    );
  return [[...title, styled('dim', `(${how.join(', ')})`)], ...lists];
}
