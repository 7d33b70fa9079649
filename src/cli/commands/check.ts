import { basename, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { count, isError, Refusal } from '../../engine/api/basics';
import { logFailure } from '../../engine/api/log';
import {
  analyzePlanFile,
  checkPlan,
  checkPlanText,
  describeShape,
  planContext,
  type Analysis,
} from '../../engine/api/plans';
import { EXIT, type ExitCode } from '../command';
import { diagnosticLines, problemLine } from '../output/diagnostics';
import { print, printable, printJson, styled, tell, type Line } from '../output/terminal';

export function check(files: string[], { json }: { json?: boolean }): ExitCode {
  const codes = files.map((file) => {
    try {
      return checkFile(file, json);
    } catch (error) {
      // One file that cannot be read does not hide what is wrong with the others.
      if (!(error instanceof Refusal)) throw error;
      tell(error.problems.map((problem) => problemLine(problem, 'error')));
      return EXIT.refused;
    }
  });
  return codes.reduce((worst, code) => (code > worst ? code : worst));
}

function checkFile(file: string, json = false): ExitCode {
  if (json) {
    const checked = checkPlan(file);
    printJson(checked);
    return checked.diagnostics.some(isError) ? EXIT.failed : EXIT.done;
  }
  const { configProblems, configWarnings, ...analysis } = analyzePlanFile(file);
  const errors = configProblems.length + analysis.diagnostics.filter(isError).length;
  print([
    ...configProblems.map((problem) => problemLine(problem, 'error')),
    ...configWarnings.map((problem) => problemLine(problem, 'warning')),
    ...diagnosticLines(file, analysis.plan.text, analysis.diagnostics),
    summary(file, analysis, errors, configWarnings.length),
  ]);
  return errors > 0 ? EXIT.failed : EXIT.done;
}

function summary(
  file: string,
  { graph, diagnostics }: Analysis,
  errors: number,
  inConfig: number,
): Line {
  const warnings = inConfig + diagnostics.filter(({ severity }) => severity === 'warning').length;
  const counts = `${count(errors, 'error')}, ${count(warnings, 'warning')}`;
  if (errors > 0) return [`${file}: `, styled('red', counts)];
  const verdict = warnings > 0 ? styled('yellow', counts) : styled('green', 'ok');
  return [`${file}: `, verdict, ` (${graph.mode}: ${describeShape(graph)})`];
}

interface HookInput {
  cwd?: string;
  tool_input?: { plan?: unknown; planFilePath?: string };
  tool_response?: { plan?: unknown; filePath?: string };
}

/** Reads and checks the plan that Claude Code passes to a hook on `ExitPlanMode`. */
async function planOfHook() {
  const input = (await json(process.stdin).catch(logFailure("Reading the hook's input"))) as
    HookInput | null | undefined;
  // After the dialog, the response has the plan with any edits that the user made there.
  const text = input?.tool_response?.plan ?? input?.tool_input?.plan;
  const file = input?.tool_response?.filePath ?? input?.tool_input?.planFilePath ?? 'plan.md';
  if (typeof text !== 'string') {
    throw new Error("Expected the JSON of Claude Code's hook on stdin, with `tool_input.plan`.");
  }
  // Claude Code stores its plans outside the project, but the plan must be checked against the
  // project's files and config.
  const { context } = planContext(join(input?.cwd ?? process.cwd(), basename(file)));
  return { file, text, ...checkPlanText(text, context) };
}

/**
 * Tells the model to hand a plan with an Execution Mode block to `start_run`. The hook cannot start
 * the run itself: Claude Code calls it in the same way when another hook has approved the plan.
 */
export async function hookPlanApproved() {
  const { file, plan } = await planOfHook();
  if (!plan.isPlan || !plan.executionModeSection) return;
  const additionalContext = `This plan has an Execution Mode block, so Planloom runs it. Do not implement it yourself. Call Planloom's propose_run tool with the plan ${JSON.stringify(file)}, and then start_run, which asks the user.`;
  printJson({ hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext } });
}

/**
 * Checks a plan before Claude Code shows it. Exit code 2 blocks the tool call and sends stderr to
 * the model, while exit code 1 blocks nothing. The hook never answers "allow", because that would
 * approve the plan on the user's behalf.
 */
export async function hookExitPlanMode() {
  const { file, text, plan, diagnostics } = await planOfHook();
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
