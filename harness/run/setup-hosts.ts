// Under `network: allowlist`, the hosts that setup may use are those that it uses on the target as that stood when the
// run began. They are learnt by letting that one setup through, and watching.

import { Mutex } from '../../workers/lib/concurrency.ts';
import { Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import type {
  Commit,
  Dispatcher,
  JobBasics,
  JobControl,
  VerifyJob,
  VerifyResult,
} from '../../workers/protocol/jobs.ts';
import { resultWithoutWork } from '../../workers/protocol/jobs.ts';
import { goodFor, setupKey } from '../land/last-pass.ts';
import type { Project } from '../project/project.ts';

interface Learning {
  project: Project;
  run: string;
  /** The target when the run began. */
  start: Commit;
}

/** Adds them to every job. The first job finds them out, and the others wait for it. */
export function withSetupHosts({ project, run, start }: Learning, dispatcher: Dispatcher): Dispatcher {
  const { setup, sandbox } = project.settings;
  if (sandbox.network !== 'allowlist' || !setup) return dispatcher;
  const key = setupKey(project, start.tree);
  let known = project.logs
    .journalEntries('hosts_learnt')
    .findLast((entry) => entry.key === key && Date.now() - Date.parse(entry.at) < goodFor)?.hosts;
  const mutex = new Mutex();

  async function learn(job: VerifyJob, control: JobControl): Promise<VerifyResult> {
    const result = await dispatcher.verify({ ...job, setupHosts: 'learn' }, control);
    if (result.failure?.check === 'setup') return result;
    known = (result.hosts?.used ?? []).toSorted();
    const earlier = new Set(project.logs.journalEntries('hosts_learnt').flatMap(({ hosts }) => hosts));
    project.logs.addToJournal({
      event: 'hosts_learnt',
      run,
      key,
      hosts: known,
      added: known.filter((host) => !earlier.has(host)),
    });
    return result;
  }

  async function hostsFor(job: JobBasics, { signal }: JobControl): Promise<string[]> {
    await mutex.run(async () => {
      if (known) return;
      const { attemptId, sandbox, secrets } = job;
      const { limits, cache } = project.settings;
      const { commit } = start;
      const basics = { id: `${job.id}-hosts`, attemptId, sandbox, secrets, setup, cache, limits };
      const { failure } = await learn(
        { ...basics, does: 'test', base: commit, commit, suite: 'true', label: 'setup-hosts' },
        { signal },
      );
      // A later commit may have fixed setup, and cannot be trusted to choose hosts.
      if (failure && job.base === commit) throw new Halt({ reason: 'setup', problem: failure, commit });
    });
    return known ?? [];
  }

  return {
    attempt: (job, control) =>
      hostsFor(job, control).then(
        (setupHosts) => dispatcher.attempt({ ...job, setupHosts }, control),
        (error: unknown) => resultWithoutWork(job, outcomeOf(error)),
      ),
    async verify(job, control) {
      // Such a job runs that very setup anyway.
      const canLearn =
        job.commit === start.commit &&
        (job.does === 'test' || (job.does === 'try_tests' && !job.testsToTry.some(({ changesSetup }) => changesSetup)));
      const learnt = !known && canLearn && (await mutex.run(async () => !known && learn(job, control)));
      return learnt || dispatcher.verify({ ...job, setupHosts: await hostsFor(job, control) }, control);
    },
    close: async () => dispatcher.close?.(),
  };
}

/** Those that were last learnt. */
export function setupHostsOf({ logs, settings }: Project): string[] | undefined {
  return settings.sandbox.network === 'allowlist' && settings.setup
    ? logs.journalEntries('hosts_learnt').at(-1)?.hosts
    : undefined;
}
