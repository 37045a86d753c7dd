import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readCommand } from '../checks/ratchets/command.ts';
import { readDuplicates } from '../checks/ratchets/duplicates.ts';
import type { AttemptJob, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import type { Reading, Readings } from '../protocol/ratchets.ts';
import { redactorOfVariables } from '../sandbox/redact.ts';
import { atSite, type Bench } from './bench.ts';
import { Setup } from './cache/setup.ts';

/**
 * Reads the job's ratchets on one commit. Commands get a fresh checkout of their own, after `setup`: beside the tests,
 * each could spoil the other. Only setup can be the result's `failure`.
 */
export async function measure(
  bench: Bench,
  job: AttemptJob | VerifyJob,
  { commit, label }: { commit: string; label: string },
  signal: AbortSignal,
): Promise<VerifyResult> {
  const { ratchets = [], limits } = job;
  const evidence = bench.evidence(job.attemptId);
  const log = join(evidence, `${label}.log`);
  const redact = redactorOfVariables(job.secrets);
  const within = { timeLimit: limits.check_time, signal };
  const readings: Readings = {};
  const note = (line: string): void => appendFileSync(log, redact(`[nightjar] ${line}\n`));
  const take = async (name: string, read: () => Promise<Reading>): Promise<void> => {
    note(`ratchet ${name} on ${commit}`);
    const reading = await read();
    readings[name] = 'value' in reading ? { ...reading, finding: redact(reading.finding) } : reading;
    note(`ratchet ${name} ${'value' in reading ? `is ${reading.value}` : reading.broke}`);
  };
  mkdirSync(evidence, { recursive: true });

  const scan = { ...within, dir: join(bench.stores.workDir, `${job.id}-duplicates`) };
  const subject = { commit, isChange: commit !== job.base };
  for (const ratchet of ratchets.filter((each) => 'duplicates' in each))
    await take(ratchet.name, () => readDuplicates(bench.stores.private, ratchet, subject, scan));

  const commands = ratchets.filter((each) => 'command' in each);
  if (commands.length === 0) return { reports: {}, readings };
  return atSite(bench, job, { commit }, async (site) => {
    const failure = await new Setup(bench, job, site, label, signal).run(commit);
    if (failure) return { reports: {}, failure };
    for (const { name, command } of commands)
      await take(name, () => readCommand(site.sandbox, { ...within, script: command, log }));
    return { reports: {}, readings };
  });
}
