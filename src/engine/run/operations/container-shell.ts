import { Refusal } from '../../base/refusal';
import { containerFile, INSIDE, readContainer } from '../../jobs/runners/container';
import { hostOf } from '../../jobs/runners/hosts/hosts';
import type { RunView } from '../view/run-view';

const SHELL = `cd ${INSIDE.worktree}; exec "$(command -v bash || echo sh)"`;

/** What a terminal runs to get a shell in a task's clone. `env` is added to the terminal's own. */
export function containerShell(
  { folder, tasks }: RunView,
  taskId: string,
): { command: string[]; env: Record<string, string> } {
  const name = tasks.find(({ id }) => id === taskId)?.container;
  const container = name ? readContainer(containerFile(folder, name)) : null;
  if (!container?.placement) throw new Refusal(`Task ${taskId} has no container now.`);
  const { host, placement } = container;
  const command = hostOf(host).exec(placement.target, ['sh', '-c', SHELL], { tty: true });
  return { command, env: host.clientEnv };
}
