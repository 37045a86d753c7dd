import { spawnSync } from 'node:child_process';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { deadline, isWithinHours } from '../../../harness/cli/options.ts';
import { systemd } from '../../../harness/cli/schedule/systemd.ts';

// In Berlin the clock skips from 02:00 to 03:00 on 28 March 2027, and goes back from 03:00 to 02:00 on 31 October.
beforeEach(() => void vi.stubEnv('TZ', 'Europe/Berlin'));
afterEach(() => void vi.unstubAllEnvs().useRealTimers());

test.for([
  ['when the clock jumps over its time', '02:30', '07:00', '2027-03-28T03:00+02:00', true],
  ['an hour after its skipped time', '02:30', '07:00', '2027-03-28T03:30+02:00', true],
  ['before the jump', '02:30', '07:00', '2027-03-28T01:30+01:00', false],
  ['after an end that was skipped', '23:00', '02:30', '2027-03-28T03:10+02:00', false],
  ['the first time that its time is shown', '02:30', '07:00', '2027-10-31T02:30+02:00', true],
  ['late, with the clock set back to before its time', '02:30', '07:00', '2027-10-31T02:10+01:00', true],
  ['in the repeated hour, before its end', '23:00', '02:30', '2027-10-31T02:10+01:00', true],
  ['in the repeated hour, after its end', '23:00', '02:30', '2027-10-31T02:40+01:00', false],
] as const)('whether a run that starts %s is within its hours', ([, from, until, start, isWithin]) => {
  const now = new Date(start);
  expect(isWithinHours(from, deadline(until, undefined, now), now)).toBe(isWithin);
});

test.for([
  ['a skipped time comes with the jump', '2027-03-27T23:00+01:00', '2027-03-28T03:00+02:00'],
  ['a repeated time comes when it is first shown', '2027-10-30T23:00+02:00', '2027-10-31T02:30+02:00'],
  ['it does not come twice, as a daily summary would', '2027-10-31T02:30+02:00', '2027-11-01T02:30+01:00'],
  ['with the clock set back, it is minutes away and not a day', '2027-10-31T02:10+01:00', '2027-10-31T02:30+01:00'],
])('%s', ([, now, end]) => expect(deadline('02:30', undefined, new Date(now))).toEqual(new Date(end)));

test('systemd starts a run on the day that lacks its time', (context) => {
  vi.useFakeTimers({ now: new Date('2027-01-01'), toFake: ['Date'] });
  const times = (at: string) => systemd.texts({ name: 'a', at, command: [], env: {} })[0].match(/(?<=OnCalendar=).*/g);
  expect(times('23:00')).toEqual(['*-*-* 23:00:00']);
  const args = ['calendar', '--base-time=2027-03-27 12:00', ...times('02:30').slice(0, 2)];
  const { error, stdout } = spawnSync('systemd-analyze', args, { encoding: 'utf8' });
  if (error) context.skip('systemd-analyze is not installed');
  expect(stdout).toContain('Next elapse: Sun 2027-03-28 03:00:00 CEST');
});
