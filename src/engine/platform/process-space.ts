import { readFileSync, readlinkSync } from 'node:fs';
import { debug } from '../base/log';
import { execSync } from './exec';

let known: { name: string | undefined } | undefined;

/**
 * Names the set of processes that this one can see, whatever the machine is called: a Mac takes a
 * new hostname from each network. Undefined on Windows, where only its user renames a machine.
 */
export const processSpace = () => (known ??= { name: lookUp() }).name;

function lookUp(): string | undefined {
  try {
    if (process.platform === 'linux') {
      // Containers share the kernel's boot id, but not their pids.
      const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
      return `${boot}/${readlinkSync('/proc/self/ns/pid')}`;
    }
    if (process.platform === 'darwin') {
      const { stdout } = execSync('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']);
      return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1];
    }
  } catch (error) {
    debug('Only its hostname identifies this machine', error);
  }
  return undefined;
}
