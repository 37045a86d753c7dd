import { InvalidArgumentError } from 'commander';

export interface Options {
  C: string;
  json?: boolean;
}

export function count(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999.');
  return Number(text);
}

/** The next time that the local clock shows this. */
export function deadline(text: string, _previous?: Date, now: Date = new Date()): Date {
  const [, hours, minutes, seconds = '0'] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  if (!hours) throw new InvalidArgumentError('Give a time of day on the 24-hour clock, such as 07:00.');
  const on = (day: number): Date =>
    new Date(now.getFullYear(), now.getMonth(), day, Number(hours), Number(minutes), Number(seconds));
  return on(now.getDate()) > now ? on(now.getDate()) : on(now.getDate() + 1);
}

/** A timer may fire a moment early. */
const timerSlack = 60_000;

/** Whether the clock has passed `from` since the end time before `until`. */
export function isWithinHours(from: string, until: Date, now: Date = new Date()): boolean {
  return until <= deadline(from, undefined, new Date(now.getTime() + timerSlack));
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
