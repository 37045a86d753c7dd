// Whoever can commit to a repository can write its nightjar.yaml. So what that file reaches outside the sandbox is obeyed
// only once the user has accepted it. The record is in `.git`, which no clone or pull can write.
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { isWithin, readLines } from '../../workers/lib/files.ts';
import { oneLine } from '../../workers/lib/text.ts';
import { Logs } from '../log/logs.ts';
import { digestOf } from '../settings/fingerprint.ts';
import { type Reach, reachOf } from '../settings/reach.ts';
import { readSettings } from '../settings/read-settings.ts';
import type { Settings } from '../settings/settings.ts';
import { isUntracked, type Repository } from './repository.ts';

/** A digest on each line. It is made with the lock file at the latest, so a repository that lacks it predates `trust`. */
export function trustFile({ commonDir }: Repository): string {
  return join(commonDir, 'nightjar.trust');
}

export function lockFile({ commonDir }: Repository): string {
  return join(commonDir, 'nightjar.lock');
}

/** Accepts the settings as they are now, and returns what they reach. */
export function trustSettings(repository: Repository): Reach[] {
  const reach = reachOf(repository.root, written(repository));
  record(repository, reach);
  return reach;
}

/** One shell word for all that the settings reach. It is the same in every clone, wherever that lies. */
export function reachFingerprint(repository: Repository): string {
  return reachOf(repository.root, written(repository))
    .map((each) => portableDigest(repository, each))
    .join(',');
}

/** A fresh clone on hosted CI has no record. It accepts what the user had when its workflow was written, and no more. */
export function trustAsScheduled(repository: Repository, fingerprint: string): void {
  const reach = reachOf(repository.root, written(repository));
  const changed = reach.filter((each) => !fingerprint.split(',').includes(portableDigest(repository, each)));
  if (changed.length > 0)
    throw new Refusal(
      'These settings reach outside the sandbox, and have changed since this workflow was written. Read them, and if you ' +
        `agree, run \`nightjar trust\` and \`nightjar schedule\` in your own clone, and push the workflow.\n\n${describeReach(changed)}`,
    );
  record(repository, reach);
}

function portableDigest({ root }: Repository, { name, value }: Reach): string {
  return digestOf([name, value], (text) => (isWithin(text, root) ? `.${text.slice(root.length)}` : text));
}

/**
 * What the settings reach that the user has not accepted. Their own settings are recorded here, so that committing them
 * asks for nothing. `isScheduled`: a job was set up with just these settings.
 */
export async function untrustedReach(repository: Repository, isScheduled = false): Promise<Reach[]> {
  const settings = written(repository);
  const reach = reachOf(repository.root, settings);
  const accepted = readLines(trustFile(repository));
  const untrusted = reach.filter(({ name, value }) => !accepted.includes(digestOf([name, value])));
  if (untrusted.length === 0) return [];
  const wasInUse = !existsSync(trustFile(repository)) && (isScheduled || (await hasRunHere(repository, settings)));
  if (!wasInUse && !(await isUntracked(repository, 'nightjar.yaml'))) return untrusted;
  const left = wasInUse ? [] : untrusted.filter(({ isThroughLink }) => isThroughLink);
  record(
    repository,
    reach.filter((each) => !left.includes(each)),
  );
  return left;
}

function record(repository: Repository, reach: Reach[]): void {
  writeFileSync(trustFile(repository), reach.map(({ name, value }) => `${digestOf([name, value])}\n`).join(''), {
    flush: true,
  });
}

export function refuseUntrusted(untrusted: Reach[]): void {
  if (untrusted.length === 0) return;
  throw new Refusal(
    'These settings reach outside the sandbox, and anyone who commits to the repository can have written them. ' +
      `Read them, and if you agree, run \`nightjar trust\`.\n\n${describeReach(untrusted)}`,
  );
}

/** Values are shown whole, since what is cut off would be accepted unseen. */
export function describeReach(reach: Reach[]): string {
  const line = (text: string): string => oneLine(text, Number.POSITIVE_INFINITY);
  return reach
    .map(({ name, value, effect }) => `  ${line(`${name}: ${JSON.stringify(value)}`)}\n      ${line(effect)}`)
    .join('\n');
}

function written({ root }: Repository): Settings {
  return readSettings(root, { environment: 'optional', values: {} });
}

/** A journal that came with the clone proves nothing. */
async function hasRunHere(repository: Repository, settings: Settings): Promise<boolean> {
  if (existsSync(lockFile(repository))) return true;
  const logs = new Logs(resolve(repository.root, settings.logs));
  return (await isUntracked(repository, logs.journal.path)) && logs.journalEntries('run_started').length > 0;
}
