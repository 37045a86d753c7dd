// A limit or a time of day that is to come only after something has happened, however slow the machine is.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scratch } from './scratch.ts';

const NODE_OPTIONS = `--import=${new URL('./clock.mjs', import.meta.url).href}`;

/** No time counts toward a limit until this cue is given. */
export function limitsWaitFor(repo: Scratch, cue: string): void {
  Object.assign(repo.env, { NODE_OPTIONS, LIMITS_WAIT_FOR: join(repo.stage, cue) });
}

/** Returns how to set the run's clock forward by so many milliseconds, once. */
export function clockThatSkips(repo: Scratch): (milliseconds: number) => void {
  const file = join(repo.stage, 'time');
  Object.assign(repo.env, { NODE_OPTIONS, TIME_IS_IN: file });
  return (milliseconds) => {
    writeFileSync(`${file}.new`, String(Date.now() + milliseconds));
    renameSync(`${file}.new`, file);
  };
}

/** A time an hour away. `approach` sets the run's clock forward, once, to a second before it. */
export function appointment(repo: Scratch): { at: number; timeOfDay: string; approach(): void } {
  const skip = clockThatSkips(repo);
  const at = new Date(Date.now() + 3_600_000).setUTCMilliseconds(0);
  return {
    at,
    timeOfDay: new Date(at).toISOString().slice(11, 19),
    approach: () => skip(at - 1000 - Date.now()),
  };
}
