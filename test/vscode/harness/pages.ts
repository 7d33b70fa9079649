import { until } from '../../support/until';

/** The frame of one of Planloom's pages (`approval`, `graph` or `preview`), once it has drawn. */
export const pageOf = ({ page }, name) =>
  until(`the ${name} page`, async () => {
    for (const frame of page.frames()) {
      const drawn = frame.locator(`html:has(link[href$="${name}-page.css"]) h1:not(:empty)`);
      if (await drawn.count().catch(() => 0)) return frame;
    }
  });

export const buttonOn = (frame, name) => frame.getByRole('button', { name, exact: true });

export async function openGate(window) {
  await window.command('Planloom: Run Plan Concurrently');
  return pageOf(window, 'approval');
}

/** The page's tab closes, which is the last thing that declining does. */
export async function decline(window, gate) {
  await buttonOn(gate, 'Decline').click();
  await window.tab(/^(Approve|Void): /).waitFor({ state: 'detached' });
}

export async function openWalkthrough(window) {
  await window.command('Welcome: Open Walkthrough...');
  await window.page.getByPlaceholder('Select a walkthrough').fill('Planloom');
  await window.choice('Get Started with Planloom').click();
}
