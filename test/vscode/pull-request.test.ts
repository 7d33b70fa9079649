import assert from 'node:assert/strict';
import { hostOnGitHub } from '../support/github';
import { planOf, planRepo, runInEditor } from './harness/plans';
import { describeInEditor } from './harness/suite';

const TASKS = [{ name: 'Brew', script: 'touch 1.txt' }];
const BUNDLED = '\n## Execution Mode\n\nmode: solo\npr_strategy: bundled\n';

describe('pull requests', () => {
  // The editor's server starts after the hook below, and so with gh pointed at the stand-in.
  const env = {};
  let repo, github;
  before(async () => {
    repo = planRepo(TASKS, { 'pushed.md': planOf(TASKS).replace('Shop', 'Cafe') + BUNDLED });
    github = await hostOnGitHub(repo);
    Object.assign(env, github.env);
  });
  after(() => github?.close());

  describeInEditor(
    'in the editor',
    (open) => {
      it("are named at a run's end, or opened from its row", async () => {
        const window = await open(repo.root);
        await runInEditor(window, 'pushed.md');
        const end = window.notification(/Opened 1 pull request: \S+\/pull\/1/);
        await end.getByRole('button', { name: 'View Pull Request' }).waitFor();
        assert.deepEqual(await window.cutButtons('landed on'), []);

        assert.equal((await repo.startInTerminal().finished).code, 0);
        await window.row('Open a pull request').click();
        await window.answer('Push and Open');
        await window.notification(/The pull request is at \S+\/pull\/2/).waitFor();
        assert.deepEqual(
          github.pulls.map(({ head }) => head),
          ['feature/pushed', 'feature/plan'],
        );
      });
    },
    { env },
  );
});
