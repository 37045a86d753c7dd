// When task after task ends with no real work by one agent, the agent is suspected and not the tasks.
import { groupBy } from '../../workers/lib/collections.ts';
import { type AttemptLine, agentWorked } from '../log/attempt-line.ts';

/**
 * How many different tasks in a row trip the breaker. A task that ends so again, after the agent has worked for another,
 * is probably at fault itself. So it takes more of those. No task explains silence, so that takes fewer.
 */
const tasksToTrip = { silent: 2, new: 3, any: 6 };

/** In seconds: too little to have read a task and tried it. */
const atOnce = 60;

/** Whether the agent ended each of these at once, without a word. */
export function isSilent(streak: readonly AttemptLine[]): boolean {
  return streak.every(
    ({ reason, report, phases }) => reason === 'no_changes' && !report && (phases.agent ?? 0) < atOnce,
  );
}

/** The runs of attempts that tripped the breaker, oldest first. None of them counts as a task's failure. */
export function trippedStreaks(log: readonly AttemptLine[]): AttemptLine[][] {
  return [...groupBy(log.filter(agentWorked), ({ agent }) => agent).values()].flatMap((lines) => {
    const excusedBefore = new Set<string>();
    return streaksOfNoWork(lines).filter((streak) => {
      const tasks = new Set(streak.map(({ task, revision }) => `${task} ${revision}`));
      const fresh = [...tasks].filter((task) => !excusedBefore.has(task));
      const trips = fresh.length >= tasksToTrip[isSilent(streak) ? 'silent' : 'new'] || tasks.size >= tasksToTrip.any;
      if (trips) for (const task of fresh) excusedBefore.add(task);
      return trips;
    });
  });
}

function streaksOfNoWork(lines: AttemptLine[]): AttemptLine[][] {
  const streaks: AttemptLine[][] = [[]];
  for (const line of lines) {
    if (line.facts?.no_work) streaks.at(-1)?.push(line);
    else if (streaks.at(-1)?.length) streaks.push([]);
  }
  return streaks;
}

export function describeStreak(streak: readonly AttemptLine[]): string {
  const { agent, detail } = streak.at(-1) ?? {};
  const tasks = new Set(streak.map(({ task }) => task)).size;
  return `The agent ${agent} did no real work on ${tasks} tasks in a row, so it is suspected and they are not blamed. The last one: ${detail}`;
}
