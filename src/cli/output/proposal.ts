import {
  describeProposal,
  describeSetupOffer,
  withLandedDone,
  type AmendmentProposal,
  type Proposal,
  type RunTask,
} from '../../engine/api/runs';
import { problemJson, problemLine, verdictLines } from './diagnostics';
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
  const { warnings, critique, suggestedSetup } = proposal;
  const spec = withLandedDone(proposal);
  const offer = suggestedSetup ? [{ message: describeSetupOffer(suggestedSetup) }] : [];
  const columns = columnsOf(process.stderr) - 2;
  const tasks = new Map(spec.tasks.map((task) => [task.id, task]));
  const idWidth = Math.max(...spec.tasks.map(({ id }) => id.length));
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
    ...section('The run', factLines(describeProposal(proposal), columns)),
    ...section(
      'Could help',
      proposal.offers.flatMap(({ title, detail, changes = [] }) => [
        ...paragraph([], `${title}. ${detail}`, columns),
        ...changes.flatMap((change) => paragraph(['  - '], change, columns)),
      ]),
    ),
    ...section('Critique', verdictLines(critique, columns)),
    ...section(
      'Warnings',
      [...warnings, ...offer].map((warning) => problemLine(warning, 'warning')),
    ),
    '',
  ];
}

/**
 * Describes an amendment: a summary of its changes, then the tasks and details that differ from
 * what was approved.
 */
export function amendmentLines({ run, proposal, changes, ignored }: AmendmentProposal): Line[] {
  const columns = columnsOf(process.stderr) - 2;
  const idWidth = Math.max(...proposal.spec.tasks.map(({ id }) => id.length));
  const looks = (task: RunTask) =>
    JSON.stringify([task.textHash, taskLines(task, idWidth, columns)]);
  const approved = new Set(run.spec.tasks.map(looks));
  const tasks = withLandedDone(proposal).tasks.filter(
    (task) => !task.done && !approved.has(looks(task)),
  );
  const usedAgents = new Set([
    ...run.spec.tasks.map(({ agent }) => agent),
    run.spec.config.planloom.review?.agent,
  ]);
  const agents = proposal.agents.filter(({ name }) => usedAgents.has(name));
  const known = new Set(
    describeProposal({ ...proposal, agents, spec: run.spec }).flatMap(({ lines }) => lines),
  );
  const facts = describeProposal(proposal).filter(
    ({ label, lines }) => label === 'Cost' || lines.some((line) => !known.has(line)),
  );
  return [
    [styled('bold', proposal.spec.title)],
    ...section('Changes', changes),
    ...section('Too late', ignored),
    ...section(
      'New and changed tasks',
      tasks.flatMap((task) => taskLines(task, idWidth, columns)),
    ),
    ...section('The rest of the run', factLines(facts, columns)),
    ...section(
      'Warnings',
      proposal.warnings.map((warning) => problemLine(warning, 'warning')),
    ),
    '',
  ];
}

const factLines = (facts: ReturnType<typeof describeProposal>, columns: number) =>
  proseTable(
    facts.flatMap(({ label, lines }) =>
      lines.map((line, index): [Part, string] => [styled('dim', index === 0 ? label : ''), line]),
    ),
    columns,
  );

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
  const lists = Object.entries({
    needs,
    'starts on drafts of': task.draftedNeeds ?? [],
    writes: task.writes,
    reads: task.reads,
  })
    .filter(([, items]) => items.length > 0)
    .flatMap(([label, items]) =>
      paragraph([margin, styled('dim', `${label} `)], items.join(', '), columns),
    );
  return [[...title, styled('dim', `(${how.join(', ')})`)], ...lists];
}

/** Converts a proposal to its JSON form, in which the `proposal` field is its hash. */
export function proposalJson(proposal: Proposal) {
  const { hash, spec, estimateUSD, warnings, forecast } = proposal;
  const { title, planFile, branch, baseBranch, baseSha, mode, concurrency, tiers } = spec;
  const tasks = spec.tasks.map(({ id, name, agent, done, needs, writes, checks = [] }) => {
    return {
      id,
      name,
      agent,
      done,
      needs: needs.map(({ id, reason }) => ({ id, reason })),
      writes,
      checks,
    };
  });
  return {
    ...{ proposal: hash, title, plan: planFile, branch, baseBranch, baseSha, mode, concurrency },
    ...{ tiers, tasks, estimateUSD, forecast },
    details: describeProposal(proposal),
    warnings: warnings.map(problemJson),
  };
}
