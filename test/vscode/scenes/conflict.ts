import { join } from 'node:path';
import { scratchFolder, scratchRepo } from '../../support/repo';
import { CONFIG, runInEditor } from '../harness/plans';

const money = (body) => `export function toCents(amount) {
  return Math.round(Number(amount) * 100);
}

export function formatCents(cents) {
${body}
}

export function total(expenses) {
  let sum = 0;
  for (const { cents } of expenses) sum += cents;
  return sum;
}
`;

const task = (id, name, goal, file, wait, body) => `### Task ${id}: ${name}

${goal}

**Files:**
- Create: \`${file}\`

**depends_on:** none

\`\`\`sh
${wait}
touch ${file}
cat > src/money.js <<'EOF'
${money(body)}EOF
\`\`\`
`;

const PLAN = `# Polish the amounts

${task(1, 'Show the currency', 'Put a dollar sign before every amount.', 'src/currency.js', 'sleep 2', "  return '$' + (cents / 100).toFixed(2);")}
${task(2, 'Bracket refunds', 'Print a negative amount in brackets, as accountants do.', 'src/refunds.js', 'until git cat-file -e feature/amounts:src/currency.js; do sleep 1; done', '  const text = Math.abs(cents / 100).toFixed(2);\n  return cents < 0 ? `(${text})` : text;')}
### Task 3: Update the README

**Files:**
- Create: \`README.md\`

**depends_on:** Task 1, Task 2

\`\`\`sh
echo 'Refunds are in brackets.' > README.md
\`\`\`
`;

/** Two tasks change one function that neither declared. */
export async function scene({ open, picture, glance }) {
  const files = {
    'amounts.md': PLAN,
    'guardrail.config.yaml': CONFIG,
    'src/money.js': money('  return (cents / 100).toFixed(2);'),
  };
  const { root } = scratchRepo(files, join(scratchFolder(), 'expenses'));
  const window = await open(root, { width: 1440, height: 640 });
  await window.widenSideBar(380);
  await runInEditor(window, 'amounts.md');
  await window.notification('conflicts with').waitFor();
  await window.row(/halted on a conflict/).waitFor();
  await picture(window, 'conflict');

  await window.tab('Conflict in Task 2').click();
  await glance(window, 'conflict-report');
  await window.rowAction(/^src\/money/, 'Take One Side');
  await window.choice('as in Task 1').waitFor();
  await glance(window, 'conflict-sides');
  await window.page.keyboard.press('Escape');
  await window.command('Notifications: Clear All Notifications');
  await window.rowAction(/^src\/money/, 'Resolve Conflict');
  await window.mergeAction('Accept Task 1').waitFor();
  await picture(window, 'merge');

  await window.titleButton('Complete Merge').click();
  await window.dialog.getByText('not fully resolved').waitFor();
  await glance(window, 'conflict-guard');
  await window.answer('Cancel');
}
