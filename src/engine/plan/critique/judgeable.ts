import type { DiagnosticCode } from '../../base/diagnostic';
import { problemsIn, Refusal } from '../../base/refusal';
import { analyzePlan } from '../analyze';
import type { Analysis, PlanContext } from '../graph/graph';
import { parsePlan } from '../parse';

/** With these there is no graph to judge. Other errors, such as overlapping scopes, are the subject. */
const UNREADABLE: DiagnosticCode[] = ['no-tasks', 'too-large', 'mode-syntax', 'mode-schema'];

/** The plan's analysis. It refuses a plan that has no graph. */
export function judgeable(file: string, text: string, context: PlanContext): Analysis {
  const analysis = analyzePlan(parsePlan(text), context);
  const fatal = analysis.diagnostics.filter(({ code }) => UNREADABLE.includes(code));
  if (fatal.length > 0) throw new Refusal(problemsIn(file, text, fatal));
  return analysis;
}
