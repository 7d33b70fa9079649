// A user who steers at random while there is trouble, and then only helps.
import type { RunState } from '../../src/engine/run/core/state';
import { problemOf } from '../../src/engine/run/core/task';
import { editedSpec } from './specs';
import type { World } from './world';

const KINDS = [
  'tell',
  'tell',
  'tell',
  'accept',
  'accept',
  'retry',
  'stop',
  'skip',
  'land-with',
  'pause',
  'amend',
];

/** Any command, to any task, whether or not it fits. */
export function sendAnything(world: World, { spec }: RunState): void {
  const { random, log } = world;
  const kind = random.pick(KINDS);
  if (kind === 'pause') world.send({ kind });
  else if (kind === 'amend') {
    world.send({ kind, spec: editedSpec(random, spec, `${log.length}`), planCopy: 'plan-2.md' });
  } else
    world.send({
      kind,
      task: random.pick(spec.tasks).id,
      with: random.pick(spec.tasks).id,
      text: `Message ${log.length}`,
    });
}

export function answerWaiting(world: World, { tasks }: RunState): void {
  const asked = new Set(world.inbox.map((sent) => 'task' in sent && sent.task));
  for (const [task, state] of tasks) {
    const waiting = problemOf(state, 'wait');
    if (
      problemOf(state, 'failure')?.type === 'verify_failed' &&
      !asked.has(task) &&
      world.goesWrong(0.3)
    ) {
      world.send({ kind: 'land-with', task, with: world.random.pick([...tasks.keys()]) });
    }
    if (!waiting || waiting.until || state.phase.kind === 'accepted' || asked.has(task)) continue;
    const answers = waiting.reason !== 'manual' && world.goesWrong(0.5);
    world.send({ kind: answers ? 'tell' : 'accept', task, text: `Answer ${world.log.length}` });
  }
}
