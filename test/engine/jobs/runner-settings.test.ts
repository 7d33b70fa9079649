import assert from 'node:assert/strict';
import schema from '../../../schemas/config.schema.json';
import { defaultsOf } from '../../../src/engine/base/yaml/schema';
import { jobManifest } from '../../../src/engine/jobs/runners/hosts/kubernetes';
import { withOverrides } from '../../../src/engine/run/proposing/settings';
import { assertExit, planOf, project, task } from '../../cli/support';

describe("A runner's settings", () => {
  const config = defaultsOf(schema);
  config.planloom.runners = { docker: { image: 'dev', slots: 24 } };
  const slotsWith = (overrides) =>
    withOverrides(config, overrides).concurrency.maxParallelSubagents;

  it('set the number of slots for that runner alone', () => {
    assert.equal(slotsWith({}), 3);
    assert.equal(slotsWith({ runner: 'docker' }), 24);
    assert.equal(slotsWith({ runner: 'docker', maxParallel: 64 }), 64);
    assert.throws(() => slotsWith({ runner: 'docker', maxParallel: 65 }), /from 1 to 64/);
    assert.throws(() => slotsWith({ maxParallel: 9 }), /from 1 to 8/);
    assert.throws(() => slotsWith({ runner: 'podman' }), /Choose local, docker or kubernetes/);
  });

  for (const [settings, cause] of [
    ['runner: docker', /docker runner needs an image, under planloom.runners.docker/],
    ['runners: { kubernetes: { image: dev } }', /context/],
    ['runners: { docker: { image: dev, env: [KEY=value] } }', /Item 1 of env must match/],
  ]) {
    it(`refuse a run with "${settings}"`, async () => {
      const files = { 'guardrail.config.yaml': `planloom: { agent: shell, ${settings} }` };
      const result = await project(planOf(task(1)), files).cli('run', 'plan.md', '--yes');
      assertExit(result, 2);
      assert.match(result.stderr, cause);
    });
  }

  it("are merged into a pod's spec, which never gets a token", () => {
    const pod = {
      automountServiceAccountToken: true,
      tolerations: [{ key: 'agents' }],
      volumes: [{ name: 'cache', emptyDir: {} }],
      containers: [
        { volumeMounts: [{ name: 'cache', mountPath: '/cache' }] },
        { name: 'db', image: 'db' },
      ],
    };
    const container = { name: 'one', run: 'RUN', lifeMs: 60_000 };
    const { spec } = jobManifest(container, { image: 'dev', context: 'build', pod });
    const merged = spec.template.spec;
    const namesIn = (list) => list.map(({ name }) => name);
    assert.equal(spec.activeDeadlineSeconds, 60);
    assert.equal(merged.automountServiceAccountToken, false);
    assert.deepEqual(merged.tolerations, pod.tolerations);
    assert.deepEqual(namesIn(merged.volumes), ['planloom', 'cache']);
    assert.deepEqual(
      merged.containers.map(({ image }) => image),
      ['dev', 'db'],
    );
    assert.deepEqual(namesIn(merged.containers[0].volumeMounts), ['planloom', 'cache']);
  });
});
