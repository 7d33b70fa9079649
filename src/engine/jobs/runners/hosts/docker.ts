import { debug } from '../../../base/log';
import { messageOf } from '../../../base/refusal';
import { withFullPath } from '../../../platform/exec';
import { callClient, keeperArgs, RUN_LABEL, type Host, type HostSettings } from './host';

/** The exit codes with which an init process says that it could not start its program. */
const NOT_STARTED = [126, 127];
const CHECK_TIMEOUT_MS = 20_000;

export function dockerHost(settings: HostSettings & { runner: 'docker' }): Host {
  const { image, args = [] } = settings;
  const docker = (args: string[], failure: string, timeout?: number) =>
    callClient(['docker', ...args], settings, failure, { timeout });
  const unreachable = 'The Docker engine cannot be reached';
  const unlessGone = (error: unknown) => {
    if (/No such (container|object)/i.test(messageOf(error))) return null;
    throw error;
  };

  return {
    async check() {
      await docker(['version', '--format', '{{.Server.Version}}'], unreachable, CHECK_TIMEOUT_MS);
      const lacking = `The Docker engine lacks the image ${image}. Build or pull it first`;
      try {
        await docker(['image', 'inspect', '--format', '{{.Id}}', image], lacking, CHECK_TIMEOUT_MS);
      } catch (error) {
        // Docker Desktop's Resource Saver fails `inspect`, but still lists images. A listing alone
        // would not do, since it does not match an image's id.
        const tagged = /[:@][^/]*$/.test(image) ? image : `${image}:latest`;
        if (!(await docker(['images', '--quiet', tagged], lacking, CHECK_TIMEOUT_MS))) throw error;
      }
    },

    async pin() {
      // An empty value overrides a variable that a later process has set.
      const clientEnv = { DOCKER_HOST: '', DOCKER_CONTEXT: '', ...settings.clientEnv };
      if (!clientEnv.DOCKER_HOST) {
        const current = ['context', 'inspect', '--format', '{{.Name}}'];
        // A client without contexts, such as Podman's, has nothing to pin.
        clientEnv.DOCKER_CONTEXT ||= await docker(current, 'Docker has no context').catch(() => '');
      }
      return { ...settings, clientEnv };
    },

    async create({ name, run, lifeMs }) {
      await docker(
        [
          ...['run', '--detach', '--init', '--pull=never', ...args],
          ...['--name', name, '--label', `${RUN_LABEL}=${run}`, '--entrypoint', 'node'],
          ...[image, ...keeperArgs(lifeMs)],
        ],
        `Docker could not start a container of ${image}`,
      );
      return { target: name, node: null };
    },

    exec: (target, argv, options) =>
      withFullPath(['docker', 'exec', options?.tty ? '-it' : '-i', target, ...argv]),

    async whyGone(name) {
      const inspect = ['container', 'inspect', '--format', '{{json .State}}', name];
      const found = await docker(inspect, unreachable).catch(unlessGone);
      if (found === null) return `The container ${name} was removed.`;
      const { Status, ExitCode } = JSON.parse(found) as { Status: string; ExitCode: number };
      if (Status !== 'exited') return null;
      if (NOT_STARTED.includes(ExitCode)) return `The image ${image} cannot run node.`;
      // It was stopped, as by a restart of its machine. Its files are still there to be fetched.
      await docker(['start', name], 'Docker could not start it again').catch((error: unknown) =>
        debug(`The container ${name} stays stopped`, error),
      );
      return null;
    },

    async remove(names) {
      const removeOne = (name: string) =>
        docker(['rm', '--force', '--volumes', name], `Docker could not remove ${name}`);
      await Promise.all(names.map((name) => removeOne(name).catch(unlessGone)));
    },
  };
}
