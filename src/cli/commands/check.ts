import { isError } from '../../engine/base/diagnostic';
import { Refusal } from '../../engine/base/refusal';
import { count } from '../../engine/base/words';
import { checkPlan } from '../../engine/plan/check';
import { configWarnings, planContext } from '../../engine/plan/disk/context';
import { readPlanFile } from '../../engine/plan/disk/plan-file';
import type { Analysis } from '../../engine/plan/graph/graph';
import { describeShape } from '../../engine/plan/graph/shape';
import { checkJson } from '../../engine/run/view/check-json';
import { EXIT, type ExitCode } from '../exit';
import { diagnosticLines, problemLine } from '../output/diagnostics';
import { print, printJson, styled, tell, type Line } from '../output/terminal';

export default function check(files: string[], { json }: { json?: boolean }): ExitCode {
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
  const text = readPlanFile(file);
  const { context, configProblems } = planContext(file);
  const analysis = checkPlan(text, context);
  const errors = configProblems.length + analysis.diagnostics.filter(isError).length;
  const inConfig = configWarnings(file);
  if (json) printJson(checkJson(file, analysis, configProblems, inConfig));
  else {
    print([
      ...configProblems.map((problem) => problemLine(problem, 'error')),
      ...inConfig.map((problem) => problemLine(problem, 'warning')),
      ...diagnosticLines(file, text, analysis.diagnostics),
      summary(file, analysis, errors, inConfig.length),
    ]);
  }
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
