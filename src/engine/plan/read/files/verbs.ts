import type { FileAction } from '../../plan';
import { wholeWord } from '../patterns';
import { NEGATIONS, VERBS } from '../vocabulary';

const ACTIONS = new Map(
  Object.entries(VERBS).flatMap(([action, verbs]) =>
    verbs.map((verb) => [verb, action as FileAction]),
  ),
);
export const VERB = wholeWord([...ACTIONS.keys()]);
const EVERY_VERB = new RegExp(VERB, 'g');
const NEGATED = new RegExp(`^(?:do |does |must )?${wholeWord(NEGATIONS)}`);
const DENIED_VERB = new RegExp(`${wholeWord(NEGATIONS)} ?${VERB}`, 'g');
const CONDITIONAL = /\b(?:if|unless|optional(?:ly)?|possibly|maybe)\b/;

/** What words such as "Create or modify" do to a path. Undefined if they hold no verb. */
export function actionOf(words: string): FileAction | undefined {
  const text = words.normalize().toLowerCase().trim();
  const actions = new Set(
    (text.replace(DENIED_VERB, '').match(EVERY_VERB) ?? []).map((verb) => ACTIONS.get(verb)),
  );
  if (NEGATED.test(text)) return 'read';
  if (actions.size === 0) return undefined;
  const [first] = actions;
  // In "Create test" and "Read tests", the second word is a noun.
  if (actions.size > 1) actions.delete('test');
  if (first === 'test' && actions.has('read')) return 'test';
  const [action] = actions;
  if (actions.size > 1 || (action === 'create' && CONDITIONAL.test(text))) return 'write';
  return action;
}

/** Whether a label is one verb and nothing more; of these kinds, if any are given. */
export function isVerb(label: string, ...kinds: FileAction[]): boolean {
  const action = ACTIONS.get(label);
  return action !== undefined && (kinds.length === 0 || kinds.includes(action));
}
