// What this process has learnt of git objects. An id fixes its object, so none of it goes out of date, and each answer
// from here saves a process.
import { RecentMap } from '../lib/collections.ts';

const outputs = new RecentMap<string, Promise<Buffer>>(24);
/** In bytes. The list of 10,000 files is about this long. */
const largestKept = 1_000_000;

const parents = new RecentMap<string, string>(256);

export function areIds(...names: string[]): boolean {
  return names.every((name) => /^[0-9a-f]{40,64}$/.test(name));
}

/** The output of a command whose arguments name objects only by their ids. */
export async function knownOutput(args: string[], run: () => Promise<Buffer>): Promise<Buffer> {
  const key = args.join(' ');
  // A failure may be that of another repository, which lacks the objects.
  const output = outputs.get(key)?.catch(run) ?? run();
  outputs.set(key, output);
  if ((await output).length > largestKept) outputs.delete(key);
  return output;
}

export function noteParent(commit: string, parent: string): void {
  parents.set(commit, parent);
}

/** The commits that lead from `ancestor` to `commit`, if nightjar has lately made them all. */
export function madeSince(ancestor: string, commit: string): string[] | undefined {
  const made: string[] = [];
  for (let at: string | undefined = commit; at !== ancestor; at = parents.get(at)) {
    if (at === undefined) return undefined;
    made.push(at);
  }
  return made;
}
