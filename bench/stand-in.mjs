// The stand-in agent of the `histories` benchmark: one turn of the task in PLANLOOM_TASK_ID. It
// sleeps for the task's time and writes its real new files. It then leaves a mark that fails `verify`,
// unless each real dependency was in the worktree when the turn began.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** A draft serves if it holds this share of the lines that its task really added. */
const GOOD_DRAFT = 0.9;

const [folder] = process.argv.slice(2);
const id = process.env.PLANLOOM_TASK_ID;
const tasks = JSON.parse(readFileSync(join(folder, 'tasks.json'), 'utf8'));
const markOf = (task) => `.stand-in/${task}`;

function isDrafted(need) {
  let [found, total] = [0, 0];
  for (const [path, lines] of Object.entries(tasks[need].added)) {
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    const present = new Set(text.split('\n').map((line) => line.trim().split(/\s+/).join(' ')));
    found += lines.filter((line) => present.has(line)).length;
    total += lines.length;
  }
  return total > 0 && found / total >= GOOD_DRAFT;
}

// A task with no commits in the history, such as a last check, takes no time.
const { seconds = 0, needs = [], edits = [], created = {} } = tasks[id] ?? {};
const missing = needs.filter(
  (need) => !existsSync(markOf(need)) && (edits.includes(need) || !isDrafted(need)),
);
const isRepair = existsSync(markOf(id));
const spent = isRepair ? seconds / 2 : seconds;
await setTimeout(spent * 1000);
appendFileSync(join(folder, 'spent'), `${spent}\n`);
const mark = missing.length > 0 ? `missing ${missing.join(' ')}\n` : 'sound\n';
for (const [path, text] of Object.entries({ ...created, [markOf(id)]: mark })) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
