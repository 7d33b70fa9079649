import { CompletionItemKind } from 'vscode-languageserver';
import { contains } from '../../../engine/base/text';
import { readYaml } from '../../../engine/base/yaml/source';
import { BUILT_IN_AGENT_NAMES } from '../../../engine/plan/config/config-schema';
import { targetsOf } from '../../../engine/plan/read/references/targets';
import type { OpenFile, OpenPlan } from '../../open-files';
import { writtenWorkstreams } from '../../workstreams';
import type { YamlCursor } from '../../yaml-cursor';
import { paths } from './paths';
import type { Suggestion } from './suggestion';

/** The values that no schema can list: agents, paths, tasks and workstreams. */
export function namesInYaml(
  file: OpenFile,
  { path, word }: YamlCursor,
  offset: number,
): Suggestion[] {
  const key = path.findLast((step) => typeof step === 'string');
  const inList = typeof path.at(-1) === 'number';
  const name = (label: string, detail?: string) => ({
    label,
    detail,
    kind: CompletionItemKind.Reference,
    span: word,
  });
  if (file.kind === 'config') {
    return key === 'agent' ? agentsIn(file.document.getText()).map((agent) => name(agent)) : [];
  }
  switch (key) {
    case 'scope':
      return paths(file, word, offset);
    case 'subagent_type':
      return [...Object.keys(file.context.config.planloom.agents), ...BUILT_IN_AGENT_NAMES].map(
        (agent) => name(agent, 'agent'),
      );
    case 'tasks':
      return inList ? targetsOf(file.plan).map((task) => name(task.id, task.name)) : [];
    case 'blocked_by':
    case 'blocks':
      return inList
        ? freeWorkstreams(file, offset, key === 'blocks').map((id) => name(id, 'workstream'))
        : [];
    default:
      return [];
  }
}

/** Read from the text as it stands, since a config is invalid while `agent:` is empty. */
function agentsIn(text: string): string[] {
  const { data } = readYaml(text, { start: 0, end: text.length });
  return Object.keys(
    (data as { planloom?: { agents?: object } } | undefined)?.planloom?.agents ?? {},
  );
}

/** The workstreams that the one at the cursor can be put after, or before, without a cycle. */
function freeWorkstreams({ plan }: OpenPlan, offset: number, goesFirst: boolean): string[] {
  const all = writtenWorkstreams(plan);
  const own = all.findLast(({ span }) => span.start <= offset);
  const pairs = all
    .flatMap(({ id, blocked_by, blocks }) => [
      ...blocked_by
        .filter(({ span }) => !contains(span, offset))
        .map(({ value }) => [value, id.value]),
      ...blocks.filter(({ span }) => !contains(span, offset)).map(({ value }) => [id.value, value]),
    ])
    .map((pair) => (goesFirst ? pair.reverse() : pair));
  const barred = new Set([own?.id.value]);
  for (const id of barred) for (const [from, to] of pairs) if (from === id) barred.add(to);
  return all.map(({ id }) => id.value).filter((id) => !barred.has(id));
}
