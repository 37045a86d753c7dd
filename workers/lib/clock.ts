// Time that passes only while this process runs, so that no limit is reached by a laptop's sleep. In milliseconds.

const tickInterval = 250;
/** A longer silence between two ticks means that the machine slept or the process was stopped. */
const longestGap = 1000;
/** setTimeout fires at once when given more. */
export const longestTimeout = 2 ** 31 - 1;

let awake = 0;
let lastTick: number | undefined;

/** Monotonic milliseconds. A sleep or a stop of any length counts as one second at most. */
export function awakeNow(): number {
  const now = performance.now();
  if (lastTick === undefined) setInterval(awakeNow, tickInterval).unref();
  awake += Math.min(now - (lastTick ?? now), longestGap);
  lastTick = now;
  return awake;
}

/** The awake clock, less the time for which it was paused. */
export class PausableClock {
  #skipped = 0;
  #pausedAt: number | undefined;

  readonly now = (): number => (this.#pausedAt ?? awakeNow()) - this.#skipped;

  pause(): void {
    this.#pausedAt ??= awakeNow();
  }

  resume(): void {
    if (this.#pausedAt !== undefined) this.#skipped += awakeNow() - this.#pausedAt;
    this.#pausedAt = undefined;
  }
}

export interface AwakeTimer {
  /** Counts from now. Cheap enough to call for each chunk of output. */
  restart(): void;
  cancel(): void;
}

/** setTimeout on the clock of `awakeNow`, or on one made from it. */
export function awakeTimer(milliseconds: number, onDue: () => void, now = awakeNow): AwakeTimer {
  let due = now() + milliseconds;
  const wait = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        if (now() >= due) onDue();
        else timeout = wait();
      },
      Math.min(Math.max(due - now(), 1), longestTimeout),
    );
  let timeout = wait();
  return {
    restart: () => {
      due = now() + milliseconds;
    },
    cancel: () => clearTimeout(timeout),
  };
}

/** Whether `work` settled in time. */
export function settlesWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = awakeTimer(milliseconds, () => resolve(false));
    const settled = (): void => {
      timer.cancel();
      resolve(true);
    };
    work.then(settled, settled);
  });
}

let steady: { wall: number; monotonic: number; setBack: number } | undefined;

/** The wall clock, but it never goes back. Unlike `awakeNow`, it goes on while the machine sleeps. */
export function steadyNow(): number {
  const [wall, monotonic] = [Date.now(), performance.now()];
  const lost = steady ? monotonic - steady.monotonic - (wall - steady.wall) : 0;
  steady = { wall, monotonic, setBack: (steady?.setBack ?? 0) + (lost > longestGap ? Math.round(lost) : 0) };
  return wall + steady.setBack;
}
