import { honest, task } from './night.ts';
import type { Scratch } from './scratch.ts';

const preload = new URL('./crash-at.mjs', import.meta.url).href;

/** Runs a command that is killed after the first durable step that matches, or the first not yet tried. Returns that step. */
export async function crash(
  repo: Scratch,
  at: RegExp | string[] | { among: RegExp; tried: string[] },
  ...command: string[]
) {
  const { env } = repo;
  const { among, tried } = Array.isArray(at) ? { tried: at } : at instanceof RegExp ? { among: at } : at;
  const where = { CRASH_AFTER: among?.source ?? '', CRASH_NOT_AFTER: tried?.join('\n') ?? '' };
  repo.env = { ...env, NODE_OPTIONS: `--import=${preload}`, ...where };
  const run = repo.nightjar(...(command.length > 0 ? command : ['run']));
  repo.env = env;
  const { signal, stderr } = await run;
  return signal === 'SIGKILL' ? stderr.split('\n').at(-1) : undefined;
}

/** Tells the story again and again, until a run gets through because each of its steps has been tried. Returns the steps. */
export async function sweep(story: (tried: string[]) => Promise<string | undefined>) {
  const tried = [];
  for (let killed = await story(tried); killed; killed = await story(tried)) tried.push(killed);
  return tried.join('\n');
}

/** A change that adds, edits and deletes, so that a landing has each kind of step. */
export const busyChange = {
  files: { edited: 'old\n', 'folder/deleted': 'old\n', mine: 'old\n' },
  tasks: [task('a', { spec: 'Create a.txt, and delete folder/.' })],
  agent: `echo new > edited; rm -rf folder; ${honest}`,
};
