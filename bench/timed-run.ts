import type { Logged } from '../src/engine/run/core/events';
import { readLog } from '../src/engine/run/storage/log';
import { eventsFile } from '../src/engine/run/storage/paths';
import { findRun } from '../src/engine/run/storage/runs';
import { planloom } from '../test/support/cli';
import { scratchRepo } from '../test/support/repo';

export interface TimedTask {
  seconds: number;
  /** Positions in the list, from 0. */
  needs: number[];
}

/** Each task sleeps, then writes a file of its own. */
const planOf = (tasks: TimedTask[]) =>
  tasks
    .map(({ seconds, needs }, at) =>
      [
        `### Task ${at + 1}: Write file ${at + 1}`,
        `**Files:**\n- Create: \`out/${at + 1}.txt\``,
        `**depends_on:** ${needs.map((need) => need + 1).join(', ') || 'none'}`,
        '- [ ] **Step 1: Write it**',
        `\`\`\`sh\n${seconds ? `sleep ${seconds}\n` : ''}echo done > out/${at + 1}.txt\n\`\`\`\n`,
      ].join('\n\n'),
    )
    .join('\n');

/** A committed plan in a repository of `files` small files, fifty to a folder. */
export function repositoryWith(tasks: TimedTask[], files = 100) {
  const sources = Array.from({ length: files }, (_, at) => [
    `src/${Math.floor(at / 50)}/${at}.js`,
    `export const value = ${at};\n`,
  ]);
  return scratchRepo({ ...Object.fromEntries(sources), 'out/.keep': '', 'plan.md': planOf(tasks) });
}

/** The seconds from starting `planloom run` to its exit. */
export async function timeRun(cwd: string, slots: number): Promise<number> {
  const args = ['run', 'plan.md', '--yes', '--agent', 'shell', '--max-parallel', String(slots)];
  const start = performance.now();
  const { code, stderr } = await planloom(args, { cwd });
  if (code !== 0) throw new Error(`The run did not succeed:\n${stderr}`);
  return (performance.now() - start) / 1000;
}

export const eventsOfLastRun = async (root: string) =>
  readLog<Logged>(eventsFile((await findRun(root)).folder));

/** No schedule beats the longest chain, or all the work spread evenly over the slots. */
export function lowerBound(tasks: TimedTask[], slots: number): number {
  const ends = new Map<number, number>();
  const endOf = (at: number): number => {
    if (!ends.has(at)) ends.set(at, tasks[at].seconds + Math.max(0, ...tasks[at].needs.map(endOf)));
    return ends.get(at);
  };
  const work = tasks.reduce((sum, { seconds }) => sum + seconds, 0);
  return Math.max(work / slots, ...tasks.map((_, at) => endOf(at)));
}
