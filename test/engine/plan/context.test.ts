import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeProblem } from '../../../src/engine/base/refusal';
import { findRoot, planContext } from '../../../src/engine/plan/disk/context';
import { scratchFolder, scratchRepo, writeFiles } from '../../support/repo';

const CONFIG = 'guardrail.config.yaml';
const limit = (n) => `concurrency:\n  maxParallelSubagents: ${n}\n`;

describe("a plan's surroundings", () => {
  it('finds the root of a repository and of a linked worktree', () => {
    const repo = scratchRepo();
    repo.git('worktree', 'add', '-q', 'linked');
    assert.equal(findRoot(repo.root), repo.root);
    assert.equal(findRoot(repo.path('no/such/plan.md')), repo.root);
    assert.equal(findRoot(repo.path('linked/README.md')), repo.path('linked'));
    assert.equal(findRoot(scratchFolder()), undefined);
    mkdirSync(repo.path('docs/.git'), { recursive: true });
    assert.equal(findRoot(repo.path('docs/plan.md')), repo.root);
  });

  it("gives the repository's config and files", () => {
    const repo = scratchRepo({ [CONFIG]: limit(2), 'src/a.ts': '' });
    const { context, configProblems } = planContext(repo.path('docs', 'plan.md'));
    assert.deepEqual(configProblems, []);
    assert.equal(context.config.concurrency.maxParallelSubagents, 2);
    assert.equal(context.planPath, 'docs/plan.md');
    assert.deepEqual(context.files.list('').sort(), [CONFIG, 'src/']);
    assert.deepEqual(context.files.list('absent'), []);
    assert.deepEqual(['src/a.ts', 'src/b.ts'].map(context.files.exists), [true, false]);
  });

  it('uses the nearest config outside a repository, and knows no files there', () => {
    const folder = scratchFolder();
    writeFiles(folder, { [CONFIG]: limit(4) });
    const { context } = planContext(join(folder, 'docs', 'plan.md'));
    assert.equal(context.config.concurrency.maxParallelSubagents, 4);
    assert.equal(context.files, undefined);
  });

  it('gives the cause and place of an error in the config', () => {
    const repo = scratchRepo({ [CONFIG]: limit(9) });
    assert.deepEqual(planContext(repo.path('plan.md')).configProblems.map(describeProblem), [
      `${repo.path(CONFIG)}:2:25: maxParallelSubagents must be a whole number from 1 to 8, but is 9.`,
    ]);
  });

  it('says so when the config ends in .yml', () => {
    const repo = scratchRepo({ 'guardrail.config.yml': limit(2) });
    assert.match(
      planContext(repo.path('plan.md')).configProblems[0].message,
      /^Rename .*\.yml to /,
    );
  });

  it('never takes a config that it cannot read for an empty one', () => {
    const [utf16, folder] = [scratchRepo(), scratchRepo()];
    utf16.write({ [CONFIG]: Buffer.from(`\uFEFF${limit(2)}`, 'utf16le') });
    mkdirSync(folder.path(CONFIG));
    assert.match(
      planContext(utf16.path('plan.md')).configProblems[0].message,
      /Save the file as UTF-8/,
    );
    assert.match(planContext(folder.path('plan.md')).configProblems[0].message, /cannot be read/);
  });
});
