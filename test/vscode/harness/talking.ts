// A `command` agent that holds a conversation. Each task's script is given its turn and its prompt.
import { join } from 'node:path';
import { planloom } from '../../support/cli';
import { scratchFolder, writeFiles } from '../../support/repo';
import { planRepo } from './plans';

/** A script's line that ends its turn with this report. */
export const report = (fields) => `cat <<'END'\n${JSON.stringify(fields)}\nEND`;

export const byTurn = (first, later) =>
  `if [ "$PLANLOOM_TURN" = 1 ]; then\n${first}\nelse\n${later}\nfi`;

/** As `planRepo`. A script finds its prompt in `$prompt`, and `reviewer` is the review's script. */
export function talkingRepo(tasks, { settings = {}, reviewer = '', files = {} } = {}) {
  const folder = scratchFolder('agent');
  writeFiles(folder, {
    'agent.sh': `prompt=$(cat)\n. "${folder}/$PLANLOOM_TASK_ID.sh"`,
    'reviewer.sh': `prompt=$(cat)\n${reviewer}`,
    ...Object.fromEntries(tasks.map(({ script }, index) => [`${index + 1}.sh`, script ?? ''])),
  });
  const agents = {
    // So that the gate offers this for a review, and never an agent of the machine's.
    claude: { command: ['sh', '-c', 'echo 2.1.0'] },
    talker: { command: ['sh', join(folder, 'agent.sh')] },
    critic: { command: ['sh', join(folder, 'reviewer.sh')] },
  };
  const config = { agent: 'talker', agents, killGraceMs: 1000, ...settings };
  const repo = planRepo(
    tasks.map((task) => ({ ...task, script: 'true' })),
    {
      'guardrail.config.yaml': `configVersion: 1\nplanloom: ${JSON.stringify(config)}\n`,
      ...files,
    },
  );
  return { ...repo, planloom: (...args) => planloom(args, { cwd: repo.root }) };
}
