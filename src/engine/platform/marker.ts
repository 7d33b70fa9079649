import { execSync } from './exec';
import type { ProcessRow } from './process-row';
import { processTable } from './process-table';

/**
 * Those of `candidates` that have lost their parent and hold `NAME=value` in their environment.
 * The variable alone proves nothing: an editor, a daemon or the user may have been handed a copy of
 * an environment, and start a process of their own with it.
 */
export function markedOrphans(entry: string, candidates: ProcessRow[], all: ProcessRow[]) {
  if (candidates.length === 0) return [];
  const marked = processTable.holding(entry, candidates);
  const hasOutsideParent = ({ parent }: ProcessRow) =>
    parent !== 1 && all.some(({ pid }) => pid === parent) && parent !== reaper();
  return marked.filter((row) => !hasOutsideParent(row));
}

let reaperPid: number | undefined;

/** The pid that adopts orphans, which is not always 1. Linux has no query for it, so one is made. */
function reaper(): number | undefined {
  if (reaperPid !== undefined || process.platform !== 'linux') return reaperPid;
  const { stdout } = execSync('/bin/sh', ['-c', 'sleep 60 >&- 2>&- & echo $!'], { reject: false });
  const [orphan] = processTable.list(Number(stdout));
  if (orphan) process.kill(orphan.pid, 'SIGKILL');
  return (reaperPid = orphan?.parent);
}
