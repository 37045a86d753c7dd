// Red CI on a pull request is a reply too, unless the change is not its cause.
import { clip, firstFew, oneLine } from '../../workers/lib/text.ts';
import type { Forge, Job } from '../land/forge/forge.ts';
import type { CiRecord } from '../log/journal-entry.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import { reply } from '../queue/answering.ts';
import { ciRoundsBefore } from '../queue/answers.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';

/** Every later request to the model carries the logs. */
const limits = { logs: 3, characters: 5000, width: 400, names: 10 };

type Result = Pick<Job, 'name' | 'state'>;

/**
 * `base` are the jobs of the commit that the change stands on, and `target` those of the target's latest.
 * Undefined while it is too early to say. The `jobs` of `reply` are those that the change has to answer for.
 */
export function judgeCi<T extends Result>(
  { own, base, target }: { own: T[]; base: Result[]; target: Result[] },
  roundsLeft: number,
): { verdict: CiRecord['verdict'] | 'reply'; jobs: T[] } | undefined {
  if (own.length === 0 || own.some(({ state }) => state === 'pending')) return undefined;
  const failed = own.filter(({ state }) => state === 'failed');
  if (failed.length === 0)
    return own.some(({ state }) => state === 'passed') ? { verdict: 'passed', jobs: [] } : undefined;
  const has = (jobs: Result[], { name }: Result, state: Job['state']): boolean =>
    jobs.some((job) => job.name === name && job.state === state);
  const owed = failed.filter((job) => !has([...base, ...target], job, 'failed'));
  if (owed.length === 0) return { verdict: 'excused', jobs: failed };
  if (owed.some((job) => has(base, job, 'pending'))) return undefined;
  return { verdict: roundsLeft > 0 ? 'reply' : 'spent', jobs: owed };
}

/** The lines that lead up to the failure, without their times. A runner goes on to clean up after it. */
export function endOfLog(log: string): string {
  const lines = log
    .trimEnd()
    .split('\n')
    .map((line) => clip(line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ''), limits.width));
  const error = lines.findLastIndex((line) => /^(##\[error]|\s*❌\s+Failure)/.test(line));
  const text = lines.slice(0, error < 0 ? undefined : error + 1).join('\n');
  return text.length <= limits.characters ? text : text.slice(-limits.characters).replace(/^.*\n/, '…\n');
}

/** Only of a commit that nightjar pushed. A person's own commit is theirs to see to. */
export async function readCi({ project, queue, say }: RunContext, forge: Forge, status: TaskStatus): Promise<void> {
  const { id, state, proposal, answers } = status;
  if (state !== 'proposed' || !proposal?.url || proposal.isAdopted || proposal.isRetracted) return;
  const { head: commit, url } = proposal;
  const own = await forge.ci(commit, url);
  const isRed = own.some((job) => job.state === 'failed');
  const base = isRed ? await forge.ci(proposal.base) : [];
  const target = isRed && queue.tip && queue.tip !== proposal.base ? await forge.ci(queue.tip) : [];
  const found = judgeCi({ own, base, target }, project.settings.limits.ci_rounds - ciRoundsBefore(answers, commit));
  if (!found) return;

  const { verdict } = found;
  const jobs = [...new Set(found.jobs.map(({ name }) => oneLine(name, 100)))];
  if (verdict !== 'reply') {
    if (answers.ci?.commit !== commit || answers.ci.verdict !== verdict)
      project.logs.addToJournal({ event: 'ci_read', task: id, commit, verdict, jobs });
    return;
  }
  const redact = await redactorOfProject(project);
  const logs: string[] = [];
  for (const job of found.jobs.slice(0, limits.logs))
    logs.push(`${oneLine(job.name, 100)}:\n${endOfLog(redact(await job.log()))}`);
  const text = `CI failed on ${commit.slice(0, 7)}, in these jobs: ${firstFew(jobs, limits.names)}.`;
  const objection = await reply(project, status, text, {
    source: `${url}#${commit}`,
    by: 'CI',
    log: logs.join('\n\n'),
  });
  say(objection ?? `${id}: ${text}`);
}
