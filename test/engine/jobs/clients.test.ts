// The real `docker` and `kubectl`, against servers on loopback that behave as a test's own engine and
// cluster cannot: an autoscaler, a registry and Docker Desktop.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { NoAnswer } from '../../../src/engine/jobs/runners/hosts/host';
import { hostOf } from '../../../src/engine/jobs/runners/hosts/hosts';
import { containerClients } from '../../support/programs';
import { scratchFolder, writeFiles } from '../../support/repo';

describe("the runners' clients", () => {
  const servers = [];
  const realNow = Date.now;
  let home;

  before('install them', function () {
    const folder = containerClients();
    if (!folder) {
      this.test.parent.title += ' (needs micromamba, on Linux or macOS)';
      this.skip();
    }
    home = scratchFolder('home');
    const PATH = [folder, process.env.PATH].join(delimiter);
    Object.assign(process.env, {
      PATH,
      HOME: home,
      DOCKER_CONFIG: home,
      DOCKER_HOST: '',
      DOCKER_CONTEXT: '',
    });
  });
  afterEach(() => {
    Date.now = realNow;
    for (const server of servers.splice(0)) server.close();
  });

  /** Serves the JSON that `answer` returns, or else a 404. Resolves with the address. */
  async function serve(answer, missing) {
    const server = createServer(async (request, response) => {
      const body = await answer(new URL(request.url, 'http://mock').pathname, request);
      response.writeHead(body ? 200 : 404, {
        'content-type': 'application/json',
        'api-version': '1.47',
      });
      response.end(JSON.stringify(body ?? missing));
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${server.address().port}`;
  }

  describe('docker', () => {
    const engine = async (routes) =>
      `tcp://${await serve(
        (path) =>
          ({ '/_ping': {}, '/version': { Version: '29' }, ...routes })[
            path.replace(/^\/v[\d.]+/, '')
          ],
        { message: 'No such object' },
      )}`;
    const docker = (clientEnv) => hostOf({ runner: 'docker', image: 'dev:1', clientEnv });

    it('finds an image that Resource Saver lists but cannot inspect', async () => {
      const listing = async (images) =>
        docker({ DOCKER_HOST: await engine({ '/images/json': images }) });
      await (await listing([{ Id: `sha256:${'a'.repeat(64)}`, RepoTags: ['dev:1'] }])).check();
      await assert.rejects((await listing([])).check(), /lacks the image dev:1/);
    });

    it('takes an engine that is restarting for one that may come back', async () => {
      await assert.rejects(
        docker({ DOCKER_HOST: `unix://${join(home, 'stopped.sock')}` }).whyGone('one'),
        (error) =>
          error instanceof NoAnswer && /failed to connect to the docker API/.test(error.message),
      );
    });

    it('still finds a container after `docker context use`', async () => {
      const context = (...args) =>
        execFileSync('docker', ['context', ...args], { stdio: 'ignore' });
      const running = { '/containers/one/json': { Id: 'one', State: { Status: 'running' } } };
      context('create', 'first', `--docker=host=${await engine(running)}`);
      context('create', 'second', `--docker=host=${await engine({})}`);
      context('use', 'first');
      const stored = await docker({}).pin();
      context('use', 'second');
      assert.match(await docker({}).whyGone('one'), /was removed/);
      assert.equal(await hostOf(stored).whyGone('one'), null);
    });
  });

  describe('kubectl', () => {
    const resource = (name, kind) => ({
      name,
      kind,
      namespaced: true,
      verbs: ['get', 'list', 'create'],
    });
    const batch = { groupVersion: 'batch/v1', version: 'v1' };
    // This tells kubectl that the server validates a Job itself.
    const patch = {
      'x-kubernetes-group-version-kind': { group: 'batch', version: 'v1', kind: 'Job' },
      parameters: [{ name: 'fieldValidation', in: 'query' }],
    };
    const DISCOVERY = {
      '/api': { versions: ['v1'] },
      '/apis': { groups: [{ name: 'batch', versions: [batch], preferredVersion: batch }] },
      '/api/v1': {
        groupVersion: 'v1',
        resources: [resource('pods', 'Pod'), resource('events', 'Event')],
      },
      '/apis/batch/v1': { groupVersion: 'batch/v1', resources: [resource('jobs', 'Job')] },
      '/openapi/v3': {
        paths: { 'apis/batch/v1': { serverRelativeURL: '/openapi/v3/apis/batch/v1' } },
      },
      '/openapi/v3/apis/batch/v1': { openapi: '3.0.0', paths: { '/jobs': { patch } } },
    };
    const inState = (state) => ({ containerStatuses: [{ name: 'task', state }] });
    const RUNNING = inState({ running: {} });
    const FULL = {
      conditions: [{ type: 'PodScheduled', status: 'False', message: 'Insufficient cpu' }],
    };

    /**
     * Creates a container in a cluster whose pod is as `at(seconds)` says. The clock advances by
     * 4 seconds each time that the pod is listed.
     */
    async function create(at, more = {}) {
      let [seconds, job] = [0, undefined];
      Date.now = () => realNow() + seconds * 1000;
      const list = (apiVersion, kind, items) => ({ apiVersion, kind: `${kind}List`, items });
      const address = await serve(
        async (path, request) => {
          const [, namespace, kind] = /namespaces\/(\w+)\/(\w+)$/.exec(path) ?? [];
          if (!kind) return DISCOVERY[path];
          if (request.method === 'POST') return (job = await json(request));
          const here = (item) => (namespace === 'first' && item ? [item] : []);
          if (kind === 'jobs') return list('batch/v1', 'Job', here(job));
          const { status, reason } = at(kind === 'pods' ? (seconds += 4) : seconds);
          const metadata = { ...job.metadata, name: 'pod' };
          if (kind === 'pods') return list('v1', 'Pod', here({ metadata, spec: {}, status }));
          return list('v1', 'Event', here(reason && { metadata, reason }));
        },
        { kind: 'Status', status: 'Failure', code: 404 },
      );
      const useNamespace = (namespace) => {
        const clusters = [{ name: 'mock', cluster: { server: `http://${address}` } }];
        const contexts = [{ name: 'mock', context: { cluster: 'mock', namespace } }];
        writeFiles(home, {
          kubeconfig: JSON.stringify({ apiVersion: 'v1', kind: 'Config', clusters, contexts }),
        });
      };
      useNamespace('first');
      const clientEnv = { KUBECONFIG: join(home, 'kubeconfig') };
      const settings = {
        runner: 'kubernetes',
        image: 'dev:1',
        context: 'mock',
        clientEnv,
        ...more,
      };
      const host = hostOf(await hostOf(settings).pin());
      const waiting = {
        signal: new AbortController().signal,
        onWait() {},
        makeRoom: async () => false,
      };
      const { target } = await host.create({ name: 'one', run: 'RUN', lifeMs: 60_000 }, waiting);
      return { target, job, host, settings, useNamespace };
    }

    it('waits for an autoscaler that answers late, and gives up if none does', async () => {
      for (const reason of ['TriggeredScaleUp', 'Nominated']) {
        const at = (seconds) => ({
          status: seconds > 40 ? RUNNING : FULL,
          reason: seconds > 20 && reason,
        });
        assert.equal((await create(at)).target, 'pod');
      }
      await assert.rejects(
        create(() => ({ status: FULL })),
        /cannot start: Insufficient cpu/,
      );
    });

    it('waits out a failed pull, unless the registry has refused it', async () => {
      const pulling = (message) => (seconds) => {
        const reason = seconds > 4 ? 'ImagePullBackOff' : 'ErrImagePull';
        return { status: seconds > 8 ? RUNNING : inState({ waiting: { reason, message } }) };
      };
      assert.equal((await create(pulling('pull QPS exceeded'))).target, 'pod');
      await assert.rejects(create(pulling('dev:1: not found')), /cannot start: ErrImagePull/);
    });

    it("annotates a pod, and still finds it after the context's namespace has changed", async () => {
      const annotations = { 'karpenter.sh/do-not-disrupt': 'true' };
      const { job, host, settings, useNamespace } = await create(() => ({ status: RUNNING }), {
        annotations,
      });
      assert.deepEqual(job.spec.template.metadata.annotations, annotations);
      useNamespace('second');
      assert.match(await hostOf(settings).whyGone('one'), /was deleted/);
      assert.equal(await host.whyGone('one'), null);
    });
  });
});
