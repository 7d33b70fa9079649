import { showRun } from '../../engine/run/operations/runs';
import { printRun } from '../output/run';

export default async function runsShow(runId: string | undefined, options: { json?: boolean }) {
  await printRun(await showRun(process.cwd(), runId), options);
}
