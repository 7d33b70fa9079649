import { basename, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { isError } from '../../engine/base/diagnostic';
import { logFailure } from '../../engine/base/log';
import { count } from '../../engine/base/words';
import { checkPlan } from '../../engine/plan/check';
import { planContext } from '../../engine/plan/disk/context';
import { EXIT } from '../exit';
import { diagnosticLines } from '../output/diagnostics';
import { printable, printJson, tell } from '../output/terminal';

interface HookInput {
  cwd?: string;
  tool_input?: { plan?: unknown; planFilePath?: string };
}

/**
 * To Claude Code, exit 2 blocks the tool call and hands stderr to the model. Exit 1 blocks nothing.
 * The hook never answers "allow", which would approve the plan in the user's place.
 */
export default async function hookExitPlanMode() {
  const input = (await json(process.stdin).catch(logFailure("Reading the hook's input"))) as
    HookInput | null | undefined;
  const { plan: text, planFilePath: file = 'plan.md' } = input?.tool_input ?? {};
  if (typeof text !== 'string') {
    throw new Error('Expected the JSON of a PreToolUse hook on stdin, with `tool_input.plan`.');
  }
  // Claude Code keeps its plans outside the project, whose files and config are the ones that count.
  const { context } = planContext(join(input?.cwd ?? process.cwd(), basename(file)));
  const { plan, diagnostics } = checkPlan(text, context);
  if (!plan.isPlan) return EXIT.done;
  const errors = diagnostics.filter(isError).length;
  const shown = diagnostics.filter(({ severity }) => severity !== 'information');
  if (errors > 0) {
    tell([
      `Planloom found ${count(errors, 'error')}. Fix the plan, then present it again.`,
      '',
      ...diagnosticLines(file, text, shown),
    ]);
    return EXIT.refused;
  }
  if (shown.length > 0) {
    const warnings = shown.map(({ message }) => `\n- ${printable(message)}`).join('');
    printJson({ systemMessage: `Planloom found ${count(shown.length, 'warning')}:${warnings}` });
  }
  return EXIT.done;
}
