// What a checkout has beyond its commit: the target's names and tags, and the files of `sandbox.copy`.

import { madeSince } from '../../workers/git/object-cache.ts';
import { packTags, tagsOf } from '../../workers/git/refs.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Copied, Dispatcher, JobBasics, Refs } from '../../workers/protocol/jobs.ts';
import { resultWithoutWork } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';

/** In milliseconds. nightjar's own landings bring no tags, but a person may make one meanwhile. */
const tagsHoldFor = 10_000;

/** Adds them to every job. */
export function withRefsAndCopiedFiles(
  project: Project,
  copied: Copied | undefined,
  dispatcher: Dispatcher,
): Dispatcher {
  const refsOn = refsReader(project);
  const whole = async <Job extends JobBasics>(job: Job): Promise<Job> => ({
    ...job,
    copied,
    refs: await refsOn(job.base),
  });
  return {
    attempt: (job, control) =>
      whole(job).then(
        (sent) => dispatcher.attempt(sent, control),
        (error: unknown) => resultWithoutWork(job, outcomeOf(error)),
      ),
    verify: async (job, control) => dispatcher.verify(await whole(job), control),
    close: async () => dispatcher.close?.(),
  };
}

/** Many jobs in a row have the same base, and most bases have the same tags. */
function refsReader({ git, stores, branch, settings }: Project): (base: string) => Promise<Refs> {
  const remotes = new Set(['origin', settings.remote ?? 'origin']);
  const branches = [`refs/heads/${branch}`, ...[...remotes].map((remote) => `refs/remotes/${remote}/${branch}`)];
  let latest: { base: string; at: number; listed: string; refs: Refs } | undefined;
  return async (base) => {
    if (latest?.base === base) return latest.refs;
    if (latest && Date.now() - latest.at < tagsHoldFor && madeSince(latest.base, base)) return latest.refs;
    const tags = await tagsOf(git, base);
    const listed = JSON.stringify(tags);
    const refs = latest?.listed === listed ? latest.refs : { branches, ...(await packTags(git, stores, tags)) };
    latest = { base, at: Date.now(), listed, refs };
    return refs;
  };
}
