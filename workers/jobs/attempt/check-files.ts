// What an agent wrote that cannot land, and new files that nothing asked for. Neither fails the work: the agent is told
// once, and the user is told of what stays.
import { Difference } from '../../checks/guards/difference.ts';
import { isOutput, writtenByAgent } from '../../checks/guards/left-out.ts';
import { namesIn, Request } from '../../checks/guards/request.ts';
import { mayBeUnasked, unaskedFiles, type Wanted } from '../../checks/guards/unasked-files.ts';
import { rawPath, readablePath } from '../../git/paths.ts';
import type { LeftOut } from '../../git/workspace.ts';
import { listSection, paragraphs } from '../../lib/markdown.ts';
import { firstFew, oneLine } from '../../lib/text.ts';
import type { AttemptJob } from '../../protocol/jobs.ts';
import type { AttemptContext, FirstRun, Subject } from './context.ts';

const mostListed = 20;

const causes: Record<LeftOut['why'], string> = {
  ignored: 'git ignores it',
  nested: 'it is in a submodule or another repository',
  put_back: 'it came with the task, so your edit was undone',
  empty: 'git keeps no empty folder',
};

export async function checkFiles(subject: Subject, options: Omit<Wanted, 'mayChange'>): Promise<FirstRun> {
  const { worker, job, checkout, workspace, work, ask } = subject;
  const git = worker.stores.private;
  const wanted = { ...options, mayChange: job.task.may_change };
  const isWorthLooking = job.carried || [...workspace.added].map(readablePath).some(mayBeUnasked(wanted));
  const unasked = isWorthLooking
    ? await unaskedFiles(git, await Difference.between(git, job.start.commit, work), work, wanted)
    : [];
  return { unasked: unasked.map(checkout.redact), isReworked: await ask?.(unasked) };
}

/** After a round's snapshot. */
export function noteLeftOut({ job, workspace }: AttemptContext): Promise<void> {
  return workspace.noteLeftOut(namesIn(wordsOf(job)).map(rawPath), isOutput);
}

export function leftOutByAgent({ job, workspace }: AttemptContext): LeftOut[] {
  const { leftOut, tracked } = workspace.leftOut();
  return writtenByAgent(leftOut, tracked, new Request(wordsOf(job))).slice(0, mostListed);
}

export function leftOutForResult(context: AttemptContext): { ignored: string[]; built: string[] } {
  const own = leftOutByAgent(context).map(({ path }) => path);
  const others = context.workspace.leftOut().leftOut.filter(({ path, now }) => now === 'there' && !own.includes(path));
  const built = [...new Set(others.map(({ place }) => readablePath(place)))].slice(0, mostListed);
  return { ignored: own.map(context.checkout.redact), built: built.map(context.checkout.redact) };
}

function wordsOf({ checks, task }: AttemptJob): string {
  return checks.find((each) => each.check === 'files')?.words ?? task.spec;
}

export function leftOutPrompt(leftOut: LeftOut[]): string | false {
  return listSection(
    'Not in the change',
    'You wrote these, but they cannot land, with `git add -f` either. If the task needs one, put it where git keeps it. ' +
      'An exception in .gitignore does that too. If that cannot be done, say so. Delete those that were only for you.',
    leftOut.map(({ path, why }) => `${path}: ${causes[why]}`),
  );
}

/** For work that has passed its tests. */
export function filesPrompt(leftOut: LeftOut[], unasked: string[]): string {
  return paragraphs(
    '# Before the change lands',
    'Your changes are still in place, and the tests pass. See to these files, change nothing else, and reply in a line. Your earlier message is kept.',
    leftOutPrompt(leftOut),
    listSection(
      'New files that nothing refers to',
      'These would land with the change. Delete notes, backups, logs and trial scripts. Keep what the task needs.',
      unasked.slice(0, mostListed),
    ),
  );
}

export function describeUnasked(paths: string[] = []): string[] {
  if (paths.length === 0) return [];
  return [`The change adds what its task does not name and nothing refers to: ${oneLine(firstFew(paths, 5), 300)}.`];
}
