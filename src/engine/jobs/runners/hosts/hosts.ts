import { CONFIG_FILE, type Config } from '../../../plan/config/config';
import { RunnerError } from '../../job';
import { dockerHost } from './docker';
import type { Host, HostSettings } from './host';
import { kubernetesHost } from './kubernetes';

const CLIENT_VARIABLES = { docker: ['DOCKER_HOST', 'DOCKER_CONTEXT'], kubernetes: ['KUBECONFIG'] };

/** Returns the named environment variables that are set, with their values. */
export const variablesNamed = (names: string[]): Record<string, string> =>
  Object.fromEntries(
    names.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]])),
  );

/** Null for the `local` runner. */
export function hostSettings({ planloom }: Config): HostSettings | null {
  const { runner = 'local', runners = {} } = planloom;
  if (runner === 'local') return null;
  const clientEnv = variablesNamed(CLIENT_VARIABLES[runner]);
  if (runner === 'docker' && runners.docker) return { runner, clientEnv, ...runners.docker };
  if (runner === 'kubernetes' && runners.kubernetes) {
    return { runner, clientEnv, ...runners.kubernetes };
  }
  const needed = runner === 'docker' ? 'an image' : 'an image and a context';
  throw new RunnerError(
    `The ${runner} runner needs ${needed}, under planloom.runners.${runner} in ${CONFIG_FILE}.`,
  );
}

export const hostOf = (settings: HostSettings): Host =>
  settings.runner === 'docker' ? dockerHost(settings) : kubernetesHost(settings);
