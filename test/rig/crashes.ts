import { honest } from './night.ts';
import type { Scratch } from './scratch.ts';

const preload = new URL('./crash-at.mjs', import.meta.url).href;

/** Runs a command that is killed at its nth durable step, or after the first that matches. Returns that step. */
export async function crash(repo: Scratch, at: number | RegExp, command = 'run') {
  const { env } = repo;
  const where = typeof at === 'number' ? { CRASH_AT: String(at) } : { CRASH_AFTER: at.source };
  repo.env = { ...env, NODE_OPTIONS: `--import=${preload}`, ...where };
  const run = repo.nightjar(command);
  repo.env = env;
  const { signal, stderr } = await run;
  return signal === 'SIGKILL' ? stderr.split('\n').at(-1) : undefined;
}

/** Moves the crash one step at a time until a run gets through. Returns the steps. */
export async function sweep(story: (step: number) => Promise<string | undefined>) {
  const steps = [];
  for (let killed = await story(1); killed; killed = await story(steps.length + 1)) steps.push(killed);
  return steps.join('\n');
}

/** A change that adds, edits and deletes, so that a landing has each kind of step. */
export const busyChange = {
  files: { edited: 'old\n', 'folder/deleted': 'old\n', mine: 'old\n' },
  tasks: ['a'],
  agent: `echo new > edited; rm -rf folder; ${honest}`,
};
