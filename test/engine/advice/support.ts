import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../support/repo';
import { contextOf } from '../plan/plans';

/**
 * A request to a real process, the agent `reviewer`, that runs `script`. The script may `report`
 * a value to the test, and has its `prompt`.
 */
export function requestTo(script, text, { config = {}, root = undefined } = {}) {
  const file = join(scratchFolder(), 'report.json');
  const program = `
    const fs = require('node:fs');
    const prompt = fs.readFileSync(0, 'utf8');
    const report = (value) => fs.writeFileSync(${JSON.stringify(file)}, JSON.stringify(value));
    ${script}`;
  const agents = { reviewer: { command: [process.execPath, '-e', program] } };
  const context = contextOf({ config: JSON.stringify({ ...config, planloom: { agents } }) });
  if (root) context.files = { root, exists: () => true, list: () => [] };
  return {
    request: { text, context, agent: 'reviewer' },
    reported: () => JSON.parse(readFileSync(file, 'utf8')),
  };
}

/** The agent reports its prompt, and gives this answer amid talk. */
export const answering = (answer, text, options) => {
  const said = `I read it.\n\`\`\`json\n${JSON.stringify(answer, null, 2)}\n\`\`\``;
  return requestTo(`report(prompt); console.log(${JSON.stringify(said)});`, text, options);
};
