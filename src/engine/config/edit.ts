import type { Document, YAMLMap } from 'yaml';
import { isError } from '../plan/diagnostic';
import { lineEnding } from '../plan/text';
import { problemsIn, Refusal } from '../refusal';
import { yaml } from '../yaml/libraries';
import { parseYaml } from '../yaml/source';
import { CONFIG_FILE } from './config';
import { parseConfig } from './parse';

/** The config with `ids` marked to run one after another in the plan at `planPath`. */
export function withSequential(text: string, planPath: string, ids: string[]): string {
  const marked = parseConfig(text).config.planloom.sequential.some(
    ({ plan, tasks }) => plan === planPath && tasks.join('\n') === ids.join('\n'),
  );
  if (marked) return text;
  return edit(text, (planloom, document) => {
    const tasks = ids.map((id) => (/^(0|[1-9]\d{0,8})$/.test(id) ? Number(id) : id));
    const entry = { plan: planPath, tasks: document.createNode(tasks, { flow: true }) };
    const list = planloom.get('sequential');
    if (yaml().isSeq(list)) list.add(document.createNode(entry));
    else planloom.set('sequential', document.createNode([entry]));
  });
}

export const withSetup = (text: string, command: string) =>
  edit(text, (planloom) => planloom.set('setup', command));

/** Keeps comments, key order and line endings. Refuses a config that has errors. */
function edit(text: string, change: (planloom: YAMLMap, document: Document) => void): string {
  const errors = parseConfig(text).diagnostics.filter(isError);
  if (errors.length > 0) throw new Refusal(problemsIn(CONFIG_FILE, text, errors));
  const { isMap } = yaml();
  const document: Document = parseYaml(text.replaceAll('\r\n', '\n'));
  if (!isMap(document.contents)) document.contents = document.createNode({ configVersion: 1 });
  if (!isMap(document.get('planloom'))) document.set('planloom', document.createNode({}));
  change(document.get('planloom') as YAMLMap, document);
  const edited = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return (text.startsWith('\uFEFF') ? '\uFEFF' : '') + edited.replaceAll('\n', lineEnding(text));
}
