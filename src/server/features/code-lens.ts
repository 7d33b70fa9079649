import type { CodeLens } from 'vscode-languageserver';
import { count, isError } from '../../engine/api/basics';
import { describeShape } from '../../engine/api/plans';
import type { OpenPlan } from '../open-files';
import { RUN_PLAN, SHOW_GRAPH } from '../protocol';

const TOP = { line: 0, character: 0 };

export function codeLenses({ document, graph, diagnostics, configProblems }: OpenPlan): CodeLens[] {
  if (graph.tasks.length === 0) return [];
  const errors = diagnostics.filter(isError).length + configProblems.length;
  const lens = (title: string, command: string) => ({
    range: { start: TOP, end: TOP },
    command: { title, command, arguments: [document.uri] },
  });
  // The graph of a plan with errors is a guess, so its shape is not shown.
  if (errors > 0) return [lens(`Run plan (${count(errors, 'error')} to fix first)`, RUN_PLAN)];
  return [lens('Run plan', RUN_PLAN), lens(describeShape(graph), SHOW_GRAPH)];
}
