import assert from 'node:assert/strict';
import { doctor } from '../../../../src/engine/run/operations/doctor';
import { propose } from '../../../../src/engine/run/operations/propose';
import { gitIn, scratchFolder } from '../../../support/repo';
import { engineProject, planOf, task } from '../support';
import { addHook, signWith, useLfs, withEnv, withoutLfs, writeScript } from './support';

const oneTask = () => engineProject(planOf(task(1)), { files: { '.gitignore': '.env\n.hooks\n' } });
const faults = async (root) => (await doctor(root)).filter(isFault);
/** Whether `gh` is installed is the machine's affair. */
const isFault = ({ name, status }) => status !== 'ok' && name !== 'pull requests';

const withoutIdentity = (project) => {
  project.git('config', '--unset', 'user.email');
  project.git('config', 'user.useConfigOnly', 'true');
};

const configured = (planloom) => (project) => project.configure({ planloom });

/** The check, its status, its message, and what provokes it, which may return an environment. */
const CASES = [
  ['repository', 'error', /keeps git from making/, (project) => project.git('branch', 'feature')],
  ['config', 'error', /retries/, configured({ retries: 'many' })],
  [
    'agent mine',
    'error',
    /"no-such-agent", which was not found/,
    configured({ agent: 'mine', agents: { mine: { command: ['no-such-agent'] } } }),
  ],
  ['identity', 'error', /git config user\.email/, withoutIdentity],
  ['signing', 'error', /cannot sign/, (project) => signWith(project, 'a passphrase')],
  [
    'lfs',
    'error',
    /git-lfs was not found/,
    (project) => {
      useLfs(project);
      return withoutLfs();
    },
  ],
  [
    'lfs',
    'warning',
    /git lfs install/,
    (project) => project.commit({ 'art/.gitattributes': '*.png filter=lfs\n' }),
  ],
  [
    'filters',
    'error',
    /needs no-such-crypt to check out/,
    (project) => {
      project.commit({ '.gitattributes': '*.key filter=crypt\n', 'a.key': '' });
      project.git('config', 'filter.crypt.smudge', '"no-such-crypt" smudge');
      project.git('config', 'filter.crypt.required', 'true');
    },
  ],
  ['worktrees', 'error', /is a file/, configured({ worktrees: { root: 'plan.md/trees' } })],
  ['include', 'warning', /matches \.env/, configured({ worktrees: { include: ['.env'] } })],
  [
    'hooks',
    'warning',
    /hooks in \.hooks are not tracked/,
    (project) => {
      writeScript(project.root, '.hooks/pre-commit', 'true');
      project.git('config', 'core.hooksPath', '.hooks');
    },
  ],
] as const;

describe('doctor and the proposal', () => {
  const ONLY_THE_REPOSITORY = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

  for (const [name, status, message, provoke] of CASES) {
    it(`give the same ${status} for ${name}`, async () => {
      const project = oneTask();
      const made = provoke(project);
      const env = { ...ONLY_THE_REPOSITORY, ...(typeof made === 'object' && made) };
      await withEnv(env, async () => {
        const found = await faults(project.root);
        assert.deepEqual(
          found.map((f) => [f.name, f.status]),
          [[name, status]],
        );
        assert.match(found[0].message, message);
        const proposal = propose(project.path('plan.md'));
        if (status === 'error') await assert.rejects(proposal, { name: 'Refusal', message });
        else assert.deepEqual((await proposal).warnings, [{ message: found[0].message }]);
      });
    });
  }

  it('find nothing wrong with signing, LFS, hooks and included files that work', async () => {
    const project = oneTask();
    useLfs(project);
    signWith(project);
    addHook(project, 'pre-commit', 'true');
    project.write({ '.env': 'PORT=3000' });
    project.configure({ planloom: { worktrees: { include: ['.env'] } } });
    const objects = project.git('count-objects');
    assert.deepEqual(await faults(project.root), []);
    assert.deepEqual((await propose(project.path('plan.md'))).warnings, []);
    assert.equal(project.git('count-objects'), objects);
  });
});

describe('doctor', () => {
  it('offers a setup for a lockfile', async () => {
    const project = oneTask();
    project.commit({ 'package-lock.json': '' });
    assert.match((await faults(project.root))[0].message, /planloom\.setup.*`npm ci`/);
  });

  it('says what to do outside a repository, and in one with no commit', async () => {
    const folder = scratchFolder();
    assert.match((await faults(folder))[0].message, /Run `git init`/);
    gitIn(folder)('init', '-q');
    assert.match((await faults(folder))[0].message, /has no commit yet/);
  });
});
