import { InvalidArgumentError } from 'commander';

export interface Options {
  C: string;
  json?: boolean;
}

export function count(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999.');
  return Number(text);
}

const minute = 60_000;

/** When the local clock first reaches a time of day, `days` after the day of `now`. If it skips that time, when it does so. */
export function reachedAt(text: string, now: Date, days = 0): Date {
  const [, hours, minutes, seconds = '0'] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  if (!hours) throw new InvalidArgumentError('Give a time of day on the 24-hour clock, such as 07:00.');
  const parts = [now.getFullYear(), now.getMonth(), now.getDate() + days, +hours, Number(minutes), +seconds] as const;
  const [time, wanted] = [new Date(...parts), Date.UTC(...parts)];
  const shownAt = (at: number): number => at - new Date(at).getTimezoneOffset() * minute;
  if (shownAt(time.getTime()) === wanted) return time;
  let at = time.setSeconds(0);
  while (shownAt(at - minute) > wanted) at -= minute;
  return new Date(at);
}

/** The next time that the local clock reaches this. */
export function deadline(text: string, _previous?: Date, now: Date = new Date()): Date {
  const first = reachedAt(text, now);
  // Once the clock has been set back, it may show the time again.
  const setBack = Math.max(0, now.getTimezoneOffset() - first.getTimezoneOffset()) * minute;
  return [first, new Date(first.getTime() + setBack)].find((time) => time > now) ?? reachedAt(text, now, 1);
}

/** Whether the clock has reached `from` since the end time before `until`. */
export function isWithinHours(from: string, until: Date, now: Date = new Date()): boolean {
  // A timer may fire a moment early.
  const soon = new Date(now.getTime() + minute);
  return until <= reachedAt(from, soon, reachedAt(from, soon) > soon ? 0 : 1);
}

export function timeOfDay(text: string): string {
  deadline(text);
  return text;
}

/** The value of `--note` or `--why`. An empty one is most likely a shell variable that was never set. */
export function someText(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('Give some text, or leave the option out.');
  return text.trim();
}
