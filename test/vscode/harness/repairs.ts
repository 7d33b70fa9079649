// Two runs that need repair, for the tests and for the screenshots.
import { gate, planOf } from './plans';
import { byTurn, report, talkingRepo } from './talking';

/** Task 1 fails `verify` once, Task 2 asks for it, a third task is proposed, and a final review follows. */
export function repairingRepo() {
  const [repairing, reviewing] = [gate(), gate()];
  const new_tasks = [{ name: 'Wash the cups', text: 'Nothing washes them afterwards.' }];
  const blocked = { task_status: 'blocked', needs: ['1'], message: 'I need the tea.' };
  const tasks = [
    {
      name: 'Brew the tea',
      script: byTurn(
        'echo cold > 1.txt',
        `${repairing.wait}\necho hot > 1.txt\n${report({ task_status: 'done', new_tasks })}`,
      ),
    },
    { name: 'Pour it', script: byTurn(report(blocked), 'cat 1.txt > 2.txt') },
    { name: 'Wash the cups', script: 'touch 3.txt' },
  ];
  const repo = talkingRepo(tasks, {
    settings: {
      repair: true,
      verify: '! grep -qs cold 1.txt',
      review: { agent: 'critic', final: true, tasks: false },
    },
    reviewer: `${reviewing.wait}\n${report({ verdict: 'pass' })}`,
    files: { 'plan.md': planOf(tasks.slice(0, 2).map(({ name }) => ({ name, script: 'true' }))) },
  });
  return { ...repo, repairing, reviewing };
}

/** Task 1 passes `verify` only together with Task 2, and Task 3 only once `3.txt` is fixed by hand. */
export const failingRepo = () =>
  talkingRepo(
    [
      { name: 'Test the kettle', script: 'touch 1.txt' },
      { name: 'Build the kettle', script: 'touch 2.txt', needs: 'Task 1' },
      { name: 'Boil the water', script: 'echo cold > 3.txt', needs: 'Task 2' },
    ],
    {
      settings: { verify: 'sh verify.sh' },
      files: {
        'verify.sh': '[ ! -e 1.txt ] || [ -e 2.txt ] || exit 1\n! grep -sH cold "$PWD/3.txt"\n',
      },
    },
  );
