import { forceUnlock } from '../../engine/run/operations/gc';
import { print } from '../output/terminal';

export default async function runsCleanup() {
  const removed = await forceUnlock(process.cwd());
  print([removed ? "Removed the dead holder's lock." : 'The repository is not locked.']);
}
