// With `share_state`, whatever writes the attempt log holds the queue on the remote first.
import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow } from '../../workers/lib/clock.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { LockedProject } from '../project/lock.ts';
import { silenceAllowed } from './holder.ts';
import { SharedState, whyNotShared } from './shared-state.ts';

/** In milliseconds: how often a run pushes new lines, and how often it looks for answers when it has none. */
const pushEvery = 5000;
const lookEvery = 30_000;
const timeLimit = 5 * 60_000;
const lastPush = { tries: 3, pause: 2000 };

const lost = { reason: 'interrupted', message: 'A run in another clone has taken over the queue.' } as const;

interface Options {
  stop?: { signal: AbortSignal; now(outcome: typeof lost): void };
  say(text: string): void;
  /** Nobody is there to try again, so it waits for as long as a dead run can hold the queue. */
  waits?: boolean;
}

/** Refuses if another clone's run has the queue. `work` gets the project with its `share`. */
export async function holdingQueue<Result>(
  project: LockedProject,
  options: Options,
  work: (project: LockedProject) => Promise<Result>,
): Promise<Result> {
  const shared = SharedState.of(project);
  if (!shared) return work(project);
  await take(shared, options);

  let problem = '';
  const share = async (): Promise<void> => {
    const holding = await shared.exchange('keep', timeLimit, options.stop?.signal).catch((error: unknown) => {
      const why = whyNotShared(error);
      if (why !== problem && !options.stop?.signal.aborted) options.say(why);
      problem = why;
      throw error;
    });
    problem = '';
    if (holding?.isHere) return;
    options.stop?.now(lost);
    throw new Halt(lost);
  };
  const over = new AbortController();
  const sharing = shareRegularly(project, share, over.signal);
  try {
    return await work({ ...project, share });
  } finally {
    over.abort();
    await sharing;
    await release(shared);
  }
}

async function take(shared: SharedState, { stop, say, waits }: Options): Promise<void> {
  const deadline = waits ? awakeNow() + silenceAllowed + lookEvery : 0;
  for (let tries = 0; ; tries += 1) {
    const obstacle = await obstacleToTaking(shared, stop?.signal);
    if (!obstacle) return;
    if (awakeNow() >= deadline || stop?.signal.aborted) throw new Refusal(obstacle);
    if (tries === 0) say(`${obstacle} This run waits for up to ${formatDuration(silenceAllowed)}.`);
    await sleep(lookEvery, undefined, { signal: stop?.signal }).catch(() => {
      throw new Refusal(obstacle);
    });
  }
}

async function obstacleToTaking(shared: SharedState, signal?: AbortSignal): Promise<string | undefined> {
  try {
    const holding = await shared.exchange('take', timeLimit, signal);
    if (!holding || holding.isHere) return undefined;
    const ago = (time: number): string => formatDuration(Math.max(1000, Date.now() - time));
    return (
      `A run in another clone has held the queue for ${ago(holding.since)}, and was last heard of ${ago(holding.seen)} ago. ` +
      `The queue is free once that run ends, or has been silent for ${formatDuration(silenceAllowed)}.`
    );
  } catch (error) {
    if (error instanceof Refusal) throw error;
    return `With \`share_state\`, a run must be able to fetch from and push to ${shared.remote}. ${whyNotShared(error)}`;
  }
}

async function shareRegularly({ logs }: LockedProject, share: () => Promise<void>, over: AbortSignal): Promise<void> {
  let last = { at: awakeNow(), lines: 0 };
  while (await sleep(pushEvery, true, { signal: over }).catch(() => false)) {
    try {
      const lines = logs.journal.read().length + logs.attempts.read().length;
      if (lines === last.lines && awakeNow() - last.at < lookEvery) continue;
      last = { at: awakeNow(), lines };
      await share();
    } catch {
      // `share` has said why. Nothing lands until it works again.
    }
  }
}

/** No signal cuts this off: on a hosted runner, what is not pushed now is gone. */
async function release(shared: SharedState): Promise<void> {
  for (let tries = 1; ; tries += 1) {
    try {
      await shared.exchange('release', timeLimit);
      return;
    } catch (error) {
      if (tries === lastPush.tries)
        throw new Refusal(
          `The end of this run is saved only in this clone. ${whyNotShared(error)}\n\`nightjar status\` tries again.`,
        );
      await sleep(lastPush.pause);
    }
  }
}
