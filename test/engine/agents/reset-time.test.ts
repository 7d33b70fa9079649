import assert from 'node:assert/strict';
import { delayIn } from '../../../src/engine/agents/adapters/reset-time';

describe("the reset time in an agent's error", () => {
  // A Friday, shortly before Europe changes to summer time.
  const now = Date.parse('2027-03-26T13:30:00Z');
  const resetIn = (message) => {
    const delay = delayIn(message, now);
    return delay && new Date(now + delay).toISOString().slice(0, 16);
  };

  it('is read from a delay, a time of day, a weekday or a date', () => {
    const resets = {
      'Try again in an hour and 5 minutes.': '2027-03-26T14:35',
      'Your limit resets in 2 days 3 hrs': '2027-03-28T16:30',
      "You've hit your limit · resets 3pm (Europe/Berlin)": '2027-03-26T14:01',
      'Weekly limit reached, resets 12:30am (America/New_York)': '2027-03-27T04:31',
      'resets Mar 29, 9am (Europe/Berlin)': '2027-03-29T07:01',
      'It will reset on Monday at 12pm UTC.': '2027-03-29T12:01',
      'Try again tomorrow at 14:00 UTC': '2027-03-27T14:01',
      'You will regain access on 2027-04-01 at 00:00 UTC.': '2027-04-01T00:01',
      'Blocked until 2027-03-26T18:00:00+02:00': '2027-03-26T16:01',
    };
    for (const [message, at] of Object.entries(resets)) assert.equal(resetIn(message), at, message);
  });

  it("is in this machine's time zone unless it names one", () => {
    const delay = delayIn('Upgrade, or try again at Apr 3rd, 2027 4:12 PM.', now);
    assert.equal(now + delay, new Date(2027, 3, 3, 16, 13).getTime());
  });

  it('is not made up', () => {
    for (const message of [
      'Try again later.',
      'Retry 3 of 5',
      'resets Jan 5, 2026 9am',
      'reset by peer',
    ])
      assert.equal(resetIn(message), undefined, message);
  });
});
