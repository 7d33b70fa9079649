import assert from 'node:assert/strict';
import { join } from 'node:path';
import { assertExit, planOf, statesOf, task } from '../cli/support';
import { scratchFolder, writeFiles } from '../support/repo';
import { until } from '../support/until';
import { describeRunner } from './suite';
import { HOLD, RUN } from './support';
import { workingTests } from './working';

describeRunner('kubernetes', 'working', workingTests);

function clusterTests({ host, project }) {
  const podWith = (more, container = {}) => {
    const { pod } = host().settings;
    return { pod: { ...pod, ...more, containers: [{ ...pod.containers[0], ...container }] } };
  };
  async function limitPods(pods) {
    await host().kubectl('create', 'quota', 'few', `--hard=pods=${pods}`);
    const counted = ['get', 'quota/few', '-o', 'jsonpath={.status.used.pods}'];
    await until('the quota to be counted', () => host().kubectl(...counted));
  }

  it("runs tasks on both nodes, with a Secret's values hidden, and says where each ran", async () => {
    await host().kubectl(
      'create',
      'secret',
      'generic',
      'keys',
      '--from-literal=PLAIN=held-6e1d9b42',
    );
    const labelSelector = { matchExpressions: [{ key: 'planloom.run', operator: 'Exists' }] };
    const apart = [{ labelSelector, topologyKey: 'kubernetes.io/hostname' }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } };
    const sh = (id) =>
      `echo "value: $PLAIN"; env | grep -c held- > ${id}.length\necho "$NODE" > ${id}.txt; ${HOLD}`;
    const env = [{ name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }];
    const repo = project(planOf(...[1, 2].map((id) => task(id, { needs: 'none', sh: sh(id) }))), {
      settings: { secret: 'keys', ...podWith({ affinity }, { env }) },
    });
    const engine = repo.start(...RUN);
    for (const id of [1, 2]) await repo.logs(id, 'holding');
    for (const id of [1, 2]) await repo.release(id);
    const result = await engine.finished;
    assertExit(result, 0);
    const { branch, tasks } = result.json;
    const nodes = [1, 2].map((id) => repo.git('show', `${branch}:${id}.txt`));
    assert.notEqual(nodes[0], nodes[1]);
    assert.deepEqual(
      tasks.map(({ node }) => node),
      nodes,
    );
    assert.equal(repo.git('show', `${branch}:1.length`), '1');
    assert.match(repo.logOf(1), /value: \[hidden]/);
    assert.ok(await host().kubectl('get', 'secret/keys'));
  });

  it('gives the cause of a missing image or Secret, and of a pod that no node takes', async () => {
    const cases = [
      [{ image: 'localhost/absent:1' }, /ErrImageNeverPull.*localhost\/absent:1/],
      [{ secret: 'absent' }, /secret "absent" not found/],
      [podWith({ nodeSelector: { size: 'huge' } }), /didn't match Pod's node affinity\/selector/],
      [podWith({}, { resources: { requests: { cpu: 999 } } }), /Insufficient cpu/],
    ];
    await Promise.all(cases.map(([settings, cause]) => assertHalts({ settings }, cause)));
  });

  async function assertHalts(options, cause) {
    const repo = project(planOf(task(1)), options);
    const { json } = await repo.cli(...RUN);
    assert.match(json.halt.message, cause);
    assert.deepEqual([json.halt.reason, json.tasks[0].state], ['error', 'pending']);
    assert.deepEqual(await host().leftOf(json.run), []);
  }

  it('gives the cause when a quota allows no pod', async () => {
    await limitPods(0);
    await assertHalts({}, /exceeded quota: few/);
  });

  it('has tasks take turns when a quota allows fewer pods than slots', async () => {
    await limitPods(1);
    const repo = project(planOf(task(1, { needs: 'none' }), task(2, { needs: 'none' })));
    const result = await repo.cli(...RUN);
    assertExit(result, 0);
    assert.deepEqual(statesOf(result.json), { 1: 'merged', 2: 'merged' });
  });

  it('refuses a run that lacks a permission, and names it', async () => {
    const withoutExec = JSON.stringify([{ op: 'remove', path: '/rules/2' }]);
    await host().kubectl('patch', 'role/planloom', '--type=json', '--patch', withoutExec);
    const repo = project(planOf(task(1)));
    const result = await repo.cli('run', 'plan.md', '--yes');
    assertExit(result, 2);
    assert.match(result.stderr, /may not create pods\/exec in namespace planloom-test/);
  });

  it('runs verify again when its pod is evicted, and fails no task', async () => {
    const verify = `test ! -e 1.txt || { ${HOLD}; }`;
    const repo = project(planOf(task(1)), { planloom: { verify } });
    const engine = repo.start(...RUN);
    await repo.logs(1, 'holding');
    const verifier = async () =>
      (await host().containersOf(repo.run())).filter((name) => name.split('-')[2] !== '1');
    const [name] = await verifier();
    const folder = scratchFolder();
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    writeFiles(folder, { 'eviction.json': JSON.stringify(eviction) });
    const path = `/api/v1/namespaces/${host().namespace}/pods/${name}/eviction`;
    await host().kubectl('create', '--raw', path, '-f', join(folder, 'eviction.json'));

    await repo.during('verify ran again', () => repo.logOf(1).split('holding').length === 3);
    await host().exec(
      (await verifier()).find((other) => other !== name),
      'touch /tmp/go',
    );
    const result = await engine.finished;
    assertExit(result, 0);
    assert.match(result.json.notes.join(), /verify command was interrupted.* was evicted/);
  });
}

describeRunner('kubernetes', 'the cluster', clusterTests, { hostForEach: true });
