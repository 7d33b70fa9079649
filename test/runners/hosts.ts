// The Docker engine and the cluster that are named to the tests. The user's current ones are never used.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '../support/repo';
import { until } from '../support/until';

/** An image with git, Node.js, bash and Claude Code, already on the engine and the nodes. */
export const IMAGE = process.env.PLANLOOM_TEST_IMAGE;
/** The engine, as `unix://PATH`. */
const DOCKER_HOST = process.env.PLANLOOM_TEST_DOCKER_HOST;
/** With the context, a cluster with two schedulable nodes, in which the tests may make namespaces. */
const KUBECONFIG = process.env.PLANLOOM_TEST_KUBECONFIG;
const CONTEXT = process.env.PLANLOOM_TEST_CONTEXT;

const LACKING = {
  docker: !(IMAGE && DOCKER_HOST) && 'PLANLOOM_TEST_IMAGE and PLANLOOM_TEST_DOCKER_HOST',
  kubernetes:
    !(IMAGE && KUBECONFIG && CONTEXT) &&
    'PLANLOOM_TEST_IMAGE, PLANLOOM_TEST_KUBECONFIG and PLANLOOM_TEST_CONTEXT',
};

/** The variables that would name a host for this runner, if they are not set. */
export const lacking = (runner) => LACKING[runner];

export function describeOn(runner, title, suite) {
  if (lacking(runner)) describe.skip(`${title} (needs ${lacking(runner)})`, suite);
  else describe(title, suite);
}

const clientOf =
  (argv, env) =>
  async (...args) => {
    const options = { env: { PATH: process.env.PATH, HOME: scratchFolder('home'), ...env } };
    const { stdout } = await promisify(execFile)(argv[0], [...argv.slice(1), ...args], options);
    return stdout.trim();
  };

const wordsOf = (text) => text.split(/\s+/).filter(Boolean);
const unique = (prefix) => `${prefix}-${randomBytes(4).toString('hex')}`;
const IDLE = [
  'node',
  '-e',
  'process.on("SIGTERM", () => process.exit()); setTimeout(() => {}, 9e5)',
];

async function dockerHost() {
  const docker = clientOf(['docker'], { DOCKER_HOST });
  const listed = async (filter) =>
    wordsOf(await docker('ps', '--all', '--filter', filter, '--format', '{{.Names}}'));
  const others = [];
  return {
    runner: 'docker',
    settings: { image: IMAGE, args: ['--network=none'] },
    env: { DOCKER_HOST },
    address: { path: new URL(DOCKER_HOST).pathname },
    envThrough: (port) => ({ DOCKER_HOST: `tcp://127.0.0.1:${port}` }),
    containersOf: (run) => listed(`label=planloom.run=${run}`),
    leftOf: (run) => listed(`label=planloom.run=${run}`),
    exec: (name, script) => docker('exec', name, 'sh', '-c', script),
    manifestOf: (name) => docker('inspect', name),
    remove: (name) => docker('rm', '--force', name),
    docker,
    /** Starts a container of another run. Gives a function that says whether it still runs. */
    async startOther() {
      const name = unique('planloom-other');
      others.push(name);
      const flags = [
        '--network=none',
        '--pull=never',
        '--label=planloom.run=OTHER',
        '--entrypoint=',
      ];
      await docker('run', '--detach', `--name=${name}`, ...flags, IMAGE, ...IDLE);
      return async () => (await docker('inspect', '--format={{.State.Running}}', name)) === 'true';
    },
    async close(runs = []) {
      const left = await Promise.all(runs.map((run) => listed(`label=planloom.run=${run}`)));
      for (const name of [...others, ...left.flat()]) await docker('rm', '--force', name);
    },
  };
}

/** A namespace of its own, which Planloom enters with no more than the example's Role. */
async function kubernetesHost() {
  const namespace = unique('planloom-test');
  const admin = ['kubectl', `--context=${CONTEXT}`, `--namespace=${namespace}`];
  const kubectl = clientOf(admin, { KUBECONFIG });
  await kubectl('create', 'namespace', namespace);
  await kubectl('create', 'serviceaccount', 'runner');
  await kubectl(
    'create',
    '--validate=false',
    '-f',
    join(__dirname, '../../examples/runners/role.yaml'),
  );
  const account = `--serviceaccount=${namespace}:runner`;
  await kubectl('create', 'rolebinding', 'planloom', '--role=planloom', account);
  await until('the default account', () => kubectl('get', 'sa/default', '--ignore-not-found'));
  const token = await kubectl('create', 'token', 'runner');
  const view = await kubectl('config', 'view', '--minify', '--flatten', '-o', 'json');
  const { cluster } = JSON.parse(view).clusters[0];
  const server = new URL(cluster.server);
  const envFor = (address) => {
    const file = join(scratchFolder('kube'), 'config');
    // It has no current context, so a command that names none fails.
    const config = {
      clusters: [{ name: 'tests', cluster: { ...cluster, server: address } }],
      users: [{ name: 'runner', user: { token } }],
      contexts: [{ name: 'tests', context: { cluster: 'tests', user: 'runner' } }],
    };
    writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...config }));
    return { KUBECONFIG: file };
  };
  const listed = async (kinds, run) =>
    wordsOf(await kubectl('get', kinds, '-l', `planloom.run=${run}`, '-o', 'name'));
  const pod = { dnsPolicy: 'Default', containers: [{ imagePullPolicy: 'Never' }] };
  return {
    runner: 'kubernetes',
    settings: { image: IMAGE, context: 'tests', namespace, pod },
    env: envFor(cluster.server),
    address: { host: server.hostname, port: Number(server.port) },
    envThrough: (port) => envFor(`https://127.0.0.1:${port}`),
    containersOf: async (run) => (await listed('pods', run)).map((name) => name.slice(4)),
    leftOf: (run) => listed('jobs,pods,secrets', run),
    exec: (name, script) => kubectl('exec', name, '--', 'sh', '-c', script),
    manifestOf: () => kubectl('get', 'jobs,pods', '-o', 'json'),
    remove: (name) => kubectl('delete', 'pod', name, '--wait=false'),
    kubectl,
    namespace,
    async startOther() {
      const name = unique('planloom-other');
      const flags = ['--image-pull-policy=Never', '--labels=planloom.run=OTHER', '--command', '--'];
      await kubectl('run', name, `--image=${IMAGE}`, ...flags, ...IDLE);
      const state = ['get', 'pod', name, '-o', 'jsonpath={.metadata.deletionTimestamp}'];
      return async () => (await kubectl(...state)) === '';
    },
    close: () => kubectl('delete', 'namespace', namespace, '--wait=false'),
  };
}

export const openHost = (runner) => (runner === 'docker' ? dockerHost() : kubernetesHost());
