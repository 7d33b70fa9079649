import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { split } from 'shlex';
import { assertExit, planOf, project, task } from './support';

const [NOTES, TODO] = ['mes notes é.txt', 'todo.txt'];
const LANDED_FIRST = `until grep -qs '"task.merged"' "$STATE/$PLANLOOM_RUN_ID/events.ndjson"; do sleep 0.05; done`;

/** Both tasks append to two files that neither declares. The second does so in two commits. */
async function conflicted() {
  const append = (word, file) => `echo ${word} >> '${file}'; git commit -qam '${word}: ${file}'`;
  const both = (word) => `${append(word, NOTES)}\n${append(word, TODO)}`;
  const plan = planOf(
    task(1, { sh: both('first') }),
    task(2, { needs: 'none', sh: `${LANDED_FIRST}\n${both('second')}` }),
  );
  const repo = project(plan, { [NOTES]: 'start\n', [TODO]: 'start\n' });
  repo.options.env.STATE = repo.path('.claude', 'run-state');
  const halted = await repo.cli('run', 'plan.md', '--yes');
  assertExit(halted, 1);
  const report = repo.path(/Your options are in (.*)/.exec(halted.stdout)[1]);
  /** The commands under a heading of the report, as it reads now. */
  const commandsUnder = (heading) => {
    const [way] = readFileSync(report, 'utf8').split(`### ${heading}\n`)[1].split('\n### ');
    return [...way.matchAll(/```sh\n([^]*?)\n```/g)].flatMap(([, lines]) => lines.split('\n'));
  };
  async function type(command) {
    const [program, ...args] = split(command);
    if (program === 'planloom') return repo.cli(...args);
    const { exitCode, stdout, stderr } = await execa(program, args, { reject: false });
    return { code: exitCode, stdout, stderr };
  }
  const worktree = /worktree: (.*)/.exec(halted.stdout)[1];
  const show = (file) => repo.git('show', `feature/plan:${file}`);
  return { halted, commandsUnder, type, worktree, show };
}

describe('a conflict, in a terminal', () => {
  it("is resolved with the report's own commands, commit by commit", async () => {
    const { halted, commandsUnder, type, worktree, show } = await conflicted();
    const resolve = async (file) => {
      const commands = commandsUnder('Resolve it');
      const [add, resume] = commands.splice(-2);
      for (const command of commands) assert.match((await type(command)).stdout, /CONFLICT/);
      const path = join(worktree, file);
      assert.match(readFileSync(path, 'utf8'), /^<{7} /m);
      assertExit(await type(resume), 2);
      writeFileSync(path, 'start\nboth\n');
      assertExit(await type(add), 0);
      return type(resume);
    };
    assert.ok(halted.stdout.includes(`Unmerged: ${NOTES}\n`), halted.stdout);
    const again = await resolve(NOTES);
    assertExit(again, 1);
    assert.ok(again.stdout.includes(`Unmerged: ${TODO}\n`), again.stdout);
    assertExit(await resolve(TODO), 0);
    assert.deepEqual([show(NOTES), show(TODO)], ['start\nboth', 'start\nboth']);
  });

  it('is left behind by running the task again', async () => {
    const { commandsUnder, type, show } = await conflicted();
    const [retry] = commandsUnder('Run the task again on the new tip');
    assertExit(await type(retry), 0);
    assert.equal(show(NOTES), 'start\nfirst\nsecond');
  });
});
