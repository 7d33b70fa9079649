import { readFileSync } from 'node:fs';
import { scratchFolder, scratchRepo } from '../../support/repo';
import { keysOf } from '../harness/keys';
import { buttonOn, pageOf } from '../harness/pages';

const CONFIG = 'guardrail.config.yaml';
const PLAN = `# Greet

- [ ] Write the greeting in \`hello.js\`
- [ ] Print it from \`main.js\`
- [ ] Manual verification on a phone
`;

/** By keyboard: a missing agent, a first config, and a checklist at the gate with an agent's limits. */
export async function scene({ open, glance, dialog }) {
  const agents = (command) =>
    `configVersion: 1\nplanloom:\n  agent: claude\n  agents:\n    claude:\n      command: ${JSON.stringify(command)}\n`;
  const repo = scratchRepo({
    'package.json': '{ "name": "greet", "scripts": { "test": "node -e 0" } }\n',
    'package-lock.json': '{ "name": "greet", "lockfileVersion": 3, "packages": { "": {} } }\n',
    '.npmrc': 'audit=false\nupdate-notifier=false\n',
    'plan.md': PLAN,
    [CONFIG]: agents([`${scratchFolder()}/claude`]),
  });
  const window = await open(repo.root, { height: 1000 });
  const keys = keysOf(window);
  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Plan Concurrently');
  await window.notification('claude').waitFor();
  await glance(window, 'no-agent');
  await keys.command('Notifications: Clear All Notifications');
  await keys.command('Planloom: Check What a Run Needs');
  await window.page.locator('.quick-input-title', { hasText: 'What a Run Needs' }).waitFor();
  await glance(window, 'doctor');
  await keys.press('Enter');
  await window.dialog.getByText('was not found').waitFor();
  await keys.answer('OK');

  repo.commit({ [CONFIG]: agents(['sh', '-c', 'echo 2.1.0']) }, 'Name the agent');
  await keys.command('Planloom: Set Up This Repository');
  await window.choice('planloom.verify').waitFor();
  await glance(window, 'set-up');
  await keys.press('Enter');
  await window.dialog.getByText('verify passed').waitFor();
  await dialog(window, 'set-up-tried', 'Write');
  await window.tab(CONFIG).waitFor();
  repo.commit({ [CONFIG]: readFileSync(repo.path(CONFIG), 'utf8') }, 'Set up Planloom');

  await keys.openFile('plan.md');
  await keys.command('Planloom: Run Plan Concurrently');
  await keys.reach(buttonOn(await pageOf(window, 'approval'), 'Decline'), 'Tab');
  await glance(window, 'abilities');
  await keys.press('Enter');
  await window.tab(/^Approve: /).waitFor({ state: 'detached' });
}
