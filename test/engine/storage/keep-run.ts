/** Keeps a halted run of this release in test/fixtures/runs, for later releases to open. */
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../../package.json';
import { afterLanding, awaitSignal, engineProject, giveSignal, planOf, task } from '../run/support';
import { HISTORY, KEPT_RUNS, relocate, rewriteFiles, STAND_IN } from './kept-runs';

const unlessMended = (id, sh) =>
  `echo ${id} > ${id}.txt\nif [ ! -e "$SIGNALS/mended" ]; then\n${sh}\nfi`;

const PLAN = planOf(
  task(1, { needs: 'none', sh: `echo 1 > 1.txt; echo 1 >> both\necho '{"cost_usd": 1.5}'` }),
  task(2, { needs: 'none', sh: `${afterLanding(1)}\necho 2 > 2.txt; echo 2 >> both` }),
  task(3, {
    needs: 'Task 2',
    sh: unlessMended(3, `${awaitSignal('4')}\necho No database; exit 1`),
  }),
  task(4, { needs: 'Task 2', sh: unlessMended(4, `${giveSignal('4')}\n${awaitSignal('never')}`) }),
  task(5, { needs: 'Task 3, Task 4' }),
);

async function keepRun() {
  const config = {
    budgets: { perRunUSD: 10 },
    planloom: { agents: { shell: { estimateUSD: 1 } } },
  };
  const project = engineProject(PLAN, { config });
  await project.run();
  const { folder, run } = await project.resume({ retry: ['2'] });
  const kept = join(KEPT_RUNS, version);
  rmSync(kept, { recursive: true, force: true });
  cpSync(folder, join(kept, run), { recursive: true });
  relocate(kept, project.root, STAND_IN);
  // A process's start names the machine's boot.
  rewriteFiles(kept, /"start":"[^"]*"/g, '"start":"long ago"');
  writeFileSync(join(kept, HISTORY), `${project.git('fast-export', '--glob=refs/*')}\n`);
}

void keepRun();
