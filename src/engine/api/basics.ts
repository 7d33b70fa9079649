// The API's entry for errors, text and formatting. It is small and uses nothing of Node's, so a
// webview page and `planloom --help` can load it.
export { entryOf, groupBy, unique, uniqueBy } from '../base/collections';
export { isError, type Diagnostic, type Fix, type Severity } from '../base/diagnostic';
export { formatCost, formatDuration, formatTokens } from '../base/words';
export { createQueue } from '../base/queue';
export { describeProblem, messageOf, Refusal, type Problem } from '../base/refusal';
export {
  applyEdits,
  contains,
  lineEnding,
  positionsIn,
  slice,
  type Span,
  type Spanned,
  type TextEdit,
} from '../base/text';
export { count, listOf, rowsOf, taskLabel, tasksLabel, titleOf } from '../base/words';
export type { Schema } from '../base/yaml/schema';
export { configSchema } from '../plan/config/parse-config';
export { CONFIG_FILE } from '../plan/config/config';
export { ancestryOf } from '../plan/graph/order';
export { criticalPath } from '../plan/graph/shape';
