import { readFileSync } from 'node:fs';
import { project } from '../cli/support';
import { CLI } from '../support/cli';
import { assertValidEvents } from '../support/events';
import { AGENTS } from './agents';
import { offline } from './offline';

const SETTINGS = Object.fromEntries(
  Object.entries(AGENTS).map(([agent, { settings }]) => [agent, settings]),
);

/** The opening words of one task's prompt, by which the mock knows it. */
const opening = (id) => `implementation plan: task ${id},`;

/** Runs a plan with the built command line and the real agents. `steps` are the mock's, by task. */
export function runPlan(plan, steps, { planloom, files, ...limits } = {}) {
  const config = { ...limits, planloom: { agents: SETTINGS, killGraceMs: 3000, ...planloom } };
  const repo = project(plan, { ...files, 'guardrail.config.yaml': JSON.stringify(config) });
  return runIn(repo, ['plan.md', '--yes'], steps);
}

async function runIn(repo, args, steps) {
  const { code, stdout, stderr, requests } = await offline({
    cwd: repo.root,
    command: [process.execPath, CLI, 'run', ...args, '--json'],
    scripts: Object.fromEntries(Object.entries(steps).map(([id, list]) => [opening(id), list])),
  });
  if (code === 2 || !stdout) throw new Error(`No run started:\n${stderr}${stdout}`);
  const result = JSON.parse(stdout);
  const events = repo.events(result.run);
  assertValidEvents(events);
  return {
    ...repo,
    ...result,
    code,
    stderr,
    events,
    resume: (flags, nextSteps) => runIn(repo, ['resume', ...flags], nextSteps),
    eventOf: (id, name) => events.find(({ task_id, event }) => task_id === id && event === name),
    requestsOf: (id) => requests.filter(({ script }) => script === opening(id)),
    onBranch: (file) => repo.git('show', `${result.branch}:${file}`),
    report: () => readFileSync(repo.path('.claude/run-state', result.run, 'report.md'), 'utf8'),
  };
}
