import { InvalidArgumentError } from 'commander';

/** The value of `--note` or `--why`. An empty one is most likely a shell variable that was never set. */
export function lesson(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('Write the lesson, or leave the option out.');
  return text.trim();
}
