import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { steer } from '../../../../src/engine/run/operations/steer';
import { assertValidEvents } from '../../../support/events';
import { until } from '../../../support/until';
import { engineProject, eventsOf, taskOf } from '../support';

/** Shell that prints one line of JSON. */
export const say = (fields) => `echo '${JSON.stringify(fields)}'`;

export const ask = (message) => say({ task_status: 'question', message });

/** Shell that does the first in its first turn, the second in its second, and the last from then on. */
export const byTurn = (...steps) =>
  `case $PLANLOOM_TURN in\n${steps.map((sh, at) => `${at + 1 < steps.length ? at + 1 : '*'}) ${sh};;`).join('\n')}\nesac`;

/** An agent that keeps each prompt among the signals, as `<kind>-<task>-<turn>`, and then runs `sh`. */
export const agentOf = (sh, kind = 'prompt') => ({
  command: ['sh', '-ec', `cat > "$SIGNALS/${kind}-$PLANLOOM_TASK_ID-\${PLANLOOM_TURN:-0}"\n${sh}`],
});

/** An engine project that can be steered. Its agent is `sh` if that is given, and else `shell`. */
export function steerable(plan, { sh = undefined, planloom = {}, files = {}, ...config } = {}) {
  const agents = { ...(sh && { mine: agentOf(sh) }), ...planloom.agents };
  const settings = { ...(sh && { agent: 'mine' }), ...planloom, agents };
  const project = engineProject(plan, { config: { ...config, planloom: settings }, files });
  const send = (...commands) => steer(project.root, undefined, commands);
  return {
    ...project,
    send,
    /** For a run that has ended: the command resumes it, and this gives its next end. */
    async steer(...commands) {
      const view = await (await send(...commands)).finished;
      assertValidEvents(eventsOf(view));
      return view;
    },
    mark: (name) => readFileSync(join(project.signals, name), 'utf8'),
    hasMark: (name) => existsSync(join(project.signals, name)),
    ticks: () =>
      project
        .show('plan.md')
        .match(/- \[.\]/g)
        .map((box) => box[3])
        .join(''),
  };
}

export const untilState = (handle, id, state) =>
  until(`task ${id} to be ${state}`, () => taskOf(handle.view(), id).state === state);
