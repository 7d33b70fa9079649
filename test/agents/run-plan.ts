import { readFileSync } from 'node:fs';
import { project } from '../cli/support';
import { CLI } from '../support/cli';
import { assertValidEvents } from '../support/events';
import { AGENTS } from './agents';
import { offline, withHome } from './offline';

const SETTINGS = Object.fromEntries(
  Object.entries(AGENTS).map(([agent, { settings }]) => [agent, settings]),
);

/** The opening words of one task's prompt, by which the mock knows it. */
const opening = (id) => `Carry out one task of an implementation plan: task ${id},`;

const configOf = ({ planloom, ...limits }) => ({
  'guardrail.config.yaml': JSON.stringify({
    ...limits,
    planloom: { agents: SETTINGS, killGraceMs: 3000, ...planloom },
  }),
});

/** Runs a plan with the built command line and the real agents. `steps` are the mock's, by task. */
export const runPlan = (plan, steps, config) => withPlan(plan, steps, config, ({ run }) => run());

/** Lends `work` a repository with the plan, and commands in it that share the agents' sessions. */
export function withPlan(plan, steps, { files, scripts, subscribed, ...config } = {}, work) {
  const repo = project(plan, { ...files, ...configOf(config) });
  const scenario = { subscribed, cwd: repo.root, scripts: { ...scripts } };
  const script = (byTask) => {
    for (const [id, list] of Object.entries(byTask)) scenario.scripts[opening(id)] = list;
  };
  script(steps);
  return withHome((home) => {
    const planloom = async (...args) => {
      const command = [process.execPath, CLI, ...args, '--json'];
      return runOf(repo, await offline({ ...scenario, command }, home));
    };
    return work({
      planloom,
      script,
      run: (...flags) => planloom('run', 'plan.md', '--yes', ...flags),
      configure: (changes) => repo.write(configOf({ ...config, ...changes })),
      atTerminal: (command, dialogue) =>
        offline({ ...scenario, command, dialogue, trusted: repo.root }, home),
    });
  });
}

function runOf(repo, { code, stdout, stderr, requests }) {
  if (code === 2 || !stdout) throw new Error(`No run started:\n${stderr}${stdout}`);
  const result = JSON.parse(stdout);
  const events = repo.events(result.run);
  assertValidEvents(events);
  const eventsOf = (id, name) =>
    events.filter(({ task_id, event }) => task_id === id && event === name);
  return {
    ...repo,
    ...result,
    ...{ code, stderr, events, eventsOf, requests },
    eventOf: (id, name) => eventsOf(id, name)[0],
    /** The ids of the sessions in which turns have ended. */
    sessionsOf: (...ids) =>
      new Set(events.flatMap((e) => (ids.includes(e.task_id) && e.reply?.session?.id) || [])),
    requestsOf: (id) => requests.filter(({ script }) => script === opening(id)),
    onBranch: (file) => repo.git('show', `${result.branch}:${file}`),
    report: () => readFileSync(repo.path('.claude/run-state', result.run, 'report.md'), 'utf8'),
  };
}
