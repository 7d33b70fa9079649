import { cancelRun } from '../../engine/run/operations/cancel';
import { printRun } from '../output/run';

export default async function runsCancel(runId: string | undefined, options: { json?: boolean }) {
  await printRun(await cancelRun(process.cwd(), runId), options);
}
