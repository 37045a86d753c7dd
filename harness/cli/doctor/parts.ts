import { tryAgent, tryCredential } from './agents.ts';
import type { Finding } from './finding.ts';
import { tryHeartbeat, tryMail, tryWebhook } from './notify.ts';
import { tryRedis } from './redis.ts';
import { tryBranch, tryDisk, tryForge, tryRemote, trySettings, trySigning, tryTasks } from './repository.ts';
import { tryPrograms, trySandbox } from './sandbox.ts';
import type { Trial } from './trial.ts';

/** What it throws is its problem. */
export type Part = [name: string, attempt: () => Finding | Promise<Finding>];

/** A row for each part. One that the settings do not ask for is left out. */
export function partsOf(trial: Trial): Part[] {
  const { settings } = trial.project;
  const { remote, redis, notify } = settings;
  const { email, webhook, heartbeat } = notify;
  const rows: (Part | undefined | false | '')[] = [
    ['settings', () => trySettings(trial)],
    ['tasks', () => tryTasks(trial)],
    remote && ['remote', () => tryRemote(trial, remote)],
    settings.land === 'pull-request' && ['gh', () => tryForge(trial)],
    ['branch', () => tryBranch(trial)],
    ['signing', () => trySigning(trial)],
    ['disk', () => tryDisk(trial)],
    // Sandboxes and keys are then the workers' own.
    ...(redis ? [['redis', () => tryRedis(redis)] satisfies Part] : jobParts(trial)),
    email && ['mail', () => tryMail(trial, email)],
    webhook && ['webhook', () => tryWebhook(trial, webhook)],
    heartbeat && ['heartbeat', () => tryHeartbeat(heartbeat)],
  ];
  return rows.filter((row) => Array.isArray(row));
}

function jobParts(trial: Trial): Part[] {
  const { settings } = trial.project;
  return [
    ['sandbox', () => trySandbox(trial)],
    ['programs', () => tryPrograms(trial)],
    ...settings.agents.flatMap(({ spec }): Part[] => [
      [`key ${spec.name}`, () => tryCredential(spec, settings)],
      [`agent ${spec.name}`, () => tryAgent(trial, spec)],
    ]),
  ];
}
