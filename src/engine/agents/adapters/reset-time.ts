// Reads when a limit resets, from the words of an agent's error.

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** Returns the milliseconds until the reset that the message names, as a delay or as a time. */
export const delayIn = (message: string, now = Date.now()): number | undefined =>
  durationIn(message) ?? untilTimeIn(message, now);

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE, h: HOUR, d: DAY };
const DURATION =
  /(?:resets?|retry|again) (?:in|after) (?:about )?((?:\d[\d.]* ?(?:ms|(?:sec|second|min|minute|hr|hour|day)s?|[smhd])(?![a-z])(?:[ ,]|and)*)+)/i;

/** Reads "resets after 2h0m0s" or "try again in an hour and 5 minutes". */
function durationIn(message: string): number | undefined {
  const text = DURATION.exec(message.replace(/\b(?:an?|one)(?= (?:minute|hour|day))/gi, '1'))?.[1];
  if (!text) return undefined;
  return [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|[smhd])/g)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0),
    0,
  );
}

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');

/** Every part is optional, and the caller checks that there is a date or a time. */
const TIME = new RegExp(
  [
    String.raw`(?:resets?|retry|again|regain access|until)(?: on| at)? (?<tomorrow>tomorrow,? ?)?`,
    String.raw`(?:(?<weekday>${WEEKDAYS.join('|')})[a-z]*,? )?`,
    String.raw`(?:(?<month>${MONTHS.join('|')})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? ?(?:(?<year>\d{4}),? ?)?|(?<iso>\d{4}-\d\d-\d\d)[T ]?)?`,
    String.raw`(?:(?:at )?(?<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?<minute>\d\d)(?::[\d.]+)?)?\s?(?<half>[ap]m)?`,
    String.raw` ?(?:(?<utc>Z|UTC|GMT)\b|(?<offset>[+-]\d\d:\d\d)|\((?<zone>[\w/+-]+)\))?)?`,
  ].join(''),
  'gi',
);

/** Reads "resets 3pm (Europe/Berlin)" or "try again at Feb 3rd, 2027 4:12 PM". */
function untilTimeIn(message: string, now: number): number | undefined {
  const found = [...message.matchAll(TIME)]
    .map(({ groups = {} }) => groups as Partial<Record<string, string>>)
    .find(({ hour, day, iso }) => hour ?? day ?? iso);
  if (!found) return undefined;
  const { tomorrow, weekday, month, day, year, iso, hour = 0, minute = 0, half } = found;
  const offsetAt = offsetsOf(found);
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const timeOfDay = hours * HOUR + Number(minute) * MINUTE;
  const isNamed = (date: Date) =>
    (!iso || date.toISOString().startsWith(iso)) &&
    (!year || date.getUTCFullYear() === Number(year)) &&
    (!month || MONTHS[date.getUTCMonth()] === month.toLowerCase()) &&
    (!day || date.getUTCDate() === Number(day)) &&
    (!weekday || WEEKDAYS[date.getUTCDay()] === weekday.toLowerCase());
  const today = Math.floor((now + offsetAt(now)) / DAY) * DAY;
  // The reset is on the first day that fits. No limit lasts longer than a month or two.
  for (let days = tomorrow ? 1 : 0; days < 62; days++) {
    const wallClock = today + days * DAY + timeOfDay;
    if (!isNamed(new Date(wallClock))) continue;
    // The message omits seconds, so the reset has surely happened only at the end of that minute.
    const at = wallClock - offsetAt(wallClock - offsetAt(now)) + MINUTE;
    if (at > now) return at - now;
  }
  return undefined;
}

/** Returns the offset from UTC at any moment, in the named time zone or else in the local one. */
function offsetsOf({ utc, offset, zone }: Partial<Record<string, string>>): (at: number) => number {
  const parse = (text = '') => {
    const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(text) ?? [];
    return Number(`${sign}1`) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
  };
  if (utc ?? offset) return () => parse(offset);
  const timeZone = zone && /\/|^UTC$/.test(zone) ? zone : undefined;
  try {
    const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    return (at) => parse(format.format(at));
  } catch {
    // The zone is unknown. An agent usually gives its machine's own.
    return (at) => -new Date(at).getTimezoneOffset() * MINUTE;
  }
}
