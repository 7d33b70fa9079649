import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { scratchRepo } from '../../support/repo';
import { CONFIG } from './plans';

/**
 * A task for the `shell` agent that creates one file. With no `needs` it is unannotated, and its
 * line of JavaScript is what lets annotating tell that it uses no other task.
 */
export const shellTask = (id, name, file, { needs = '', before = '' } = {}) =>
  [
    `### Task ${id}: ${name}`,
    `**Files:**\n- Create: \`${file}\``,
    ...(needs ? [`**depends_on:** ${needs}`] : [`\`\`\`js\nconsole.log(${id});\n\`\`\``]),
    `\`\`\`sh\n${before}mkdir -p "$(dirname '${file}')" && echo ${id} > '${file}'\n\`\`\`\n\n`,
  ].join('\n\n');

export function repoWithPlan(plan, files = {}) {
  const repo = scratchRepo({ 'plan.md': plan, 'guardrail.config.yaml': CONFIG, ...files });
  return { ...repo, read: (path = 'plan.md') => readFileSync(repo.path(path), 'utf8') };
}

export function assertNothingStarted(repo) {
  assert.equal(repo.git('for-each-ref', '--format=%(refname)'), 'refs/heads/main');
  assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
  assert.equal(existsSync(repo.path('.claude')), false);
}

export const lineOf = (text, part) => text.split('\n').findIndex((line) => line.includes(part)) + 1;

const AREAS = ['orders', 'invoices', 'stock', 'customers', 'shipping', 'refunds', 'coupons'];
const LAYERS = ['schema', 'store', 'service', 'routes', 'permissions', 'screens', 'browser tests'];

/** Fifty tasks: one that all need, then seven chains of seven. `before` gives a task's first lines. */
export function largePlan(before = () => '') {
  const chains = LAYERS.flatMap((layer, row) =>
    AREAS.map((area, column) => {
      const id = 2 + row * AREAS.length + column;
      const needs = `Task ${row === 0 ? 1 : id - AREAS.length}`;
      const file = `src/${area}/${layer.replace(' ', '-')}.ts`;
      return shellTask(id, `Add the ${layer} for ${area}`, file, { needs, before: before(id) });
    }),
  );
  const first = shellTask(1, 'Set up the database', 'src/db.ts', { needs: 'none' });
  return `# Back office\n\n${first}${chains.join('')}`;
}
