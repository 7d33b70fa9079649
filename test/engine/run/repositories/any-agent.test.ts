// Agents do random things to files, the index and .gitignore, in worktrees that are reused.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { seeded, type Random } from '../../../support/random';
import { writeFiles } from '../../../support/repo';
import { assertSucceeded, engineProject, planOf, task } from '../support';
import { linesIn } from './support';

const SEEDS = Number(process.env.PLANLOOM_AGENT_SEEDS ?? 6);
const TASKS = 6;
const TRACKED = ['a.txt', 'src/b.ts', 'src/ü c.txt'];
const FOLDERS = ['', 'src/', 'lib/', 'out/deep/', 'logs/'];
const RULES = ['lib/', '*.log', 'out', '*.txt', 'src/*', '!*.ts', '/logs/', '*'];

/** What an agent may do to git's view of a path. None of it changes a file that it wrote. */
const MEDDLING = [
  (path) => `git update-index --assume-unchanged '${path}'`,
  (path) => `git update-index --skip-worktree '${path}'`,
  (path) => `git add '${path}'`,
  (path) => `git add --force '${path}'`,
  (path) => `git add --intent-to-add '${path}'`,
  (path) => `git rm -q --cached '${path}'`,
  (path) => `git reset -q -- '${path}'`,
  () => 'git add --all',
  () => 'git commit -qm Partial',
  () => 'git checkout -q --detach',
  () => 'git config core.ignoreStat true',
  () => 'git config status.showUntrackedFiles no',
  () => 'git read-tree --empty',
];

/** A task's script, what it declares, and the last content that it gave each file. */
function agent(id: number, random: Random) {
  const paths = [...TRACKED];
  const [declared, written] = [new Set([`${id}.done`]), new Map<string, string>()];
  const contents: Record<string, Buffer> = {};
  const write = (path: string) => {
    const name = `${id}-${Object.keys(contents).length}`;
    const bytes = Array.from({ length: random.int(0, 40) }, () => random.int(0, 255));
    contents[name] = Buffer.concat([Buffer.from(`${name}\r\n`), Buffer.from(bytes)]);
    written.set(path, name);
    return `mkdir -p '${dirname(path)}'; cp "$SIGNALS/${name}" '${path}'`;
  };
  const step = () => {
    const kind = random.int(1, 10);
    if (kind <= 2) return write(random.pick(paths));
    if (kind <= 4) {
      const path = `${random.pick(FOLDERS)}${id}-${paths.length}.${random.pick(['ts', 'txt', 'log'])}`;
      paths.push(path);
      if (random.chance(0.6)) declared.add(path);
      return write(path);
    }
    if (kind <= 6) return `echo '${random.pick(RULES)}' ${random.pick(['>', '>>'])} .gitignore`;
    return `${random.pick(MEDDLING)(random.pick(paths))} || true`;
  };
  const steps = Array.from({ length: random.int(6, 16) }, step);
  const sh = [
    // What the task before left in this worktree would show here.
    `{ git status --porcelain -uall --ignored; git ls-files -v | grep -v '^H'; } >> "$SIGNALS/inherited" || true`,
    // Git names a worktree's own folder after the first task that had it.
    `[ "$(basename "$(git rev-parse --git-dir)")" = ${id} ] || echo x >> "$SIGNALS/reused"`,
    ...steps,
    `touch ${id}.done; git add --force ${id}.done`,
    // Git's own verdict on which of them are ignored and untracked.
    `git -c core.quotePath=false ls-files --others --ignored --exclude-standard > "$SIGNALS/ignored-${id}"`,
  ].join('\n');
  const files = [...declared].map((path) => `Create: \`${path}\``);
  // Emptying the index while everything is ignored deletes the config, which must be declared.
  if (sh.includes('read-tree')) files.push('Modify: `guardrail.config.yaml`');
  return { id, text: task(id, { files, sh }), declared, written, contents };
}

describe('whatever agents do to files, the index and .gitignore', () => {
  let [reused, checked] = [0, 0];

  for (let seed = 1; seed <= SEEDS; seed++) {
    it(`each file that they wrote is on the branch or kept, byte for byte (seed ${seed})`, async () => {
      const random = seeded(seed);
      const agents = Array.from({ length: TASKS }, (_, at) => agent(at + 1, random));
      const project = engineProject(planOf(...agents.map(({ text }) => text)), {
        // With `keep`, a task waits for the worktree of the one before it.
        config: { planloom: { worktrees: { keep: ['cache'] } } },
        files: Object.fromEntries(TRACKED.map((path) => [path, 'base\n'])),
      });
      for (const { contents } of agents) writeFiles(project.signals, contents);
      const view = await project.run();
      assertSucceeded(view);
      assert.deepEqual(linesIn(project, 'inherited').filter(Boolean), []);
      reused += linesIn(project, 'reused').length;

      for (const { id, declared, written, contents } of agents) {
        const places = [
          view.tasks[id - 1].commits.at(-1),
          ...view.savedWork.filter(({ taskId }) => taskId === `${id}`).map(({ ref }) => ref),
        ];
        const ignored = linesIn(project, `ignored-${id}`);
        for (const [path, name] of written) {
          if (ignored.includes(path) && !declared.has(path)) continue;
          const input = places.map((place) => `${place}:${path}\n`).join('');
          const found = execFileSync('git', ['cat-file', '--batch'], { cwd: project.root, input });
          const whole = [Buffer.from(` blob ${contents[name].length}\n`), contents[name]];
          assert.ok(found.includes(Buffer.concat(whole)), `Task ${id} lost ${path}`);
          checked++;
        }
      }
    });
  }

  it('and that was tried on reused worktrees', () => {
    assert.ok(reused >= SEEDS && checked >= 6 * SEEDS, `${reused} reused, ${checked} files`);
  });
});
