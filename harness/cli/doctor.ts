import { messageOf } from '../../workers/lib/errors.ts';
import { usesForge } from '../land/forge/open.ts';
import { openProject } from '../project/project.ts';
import { findRepository } from '../project/repository.ts';
import { checkAgent, checkCredential } from './doctor/agents.ts';
import { DoctorContext } from './doctor/context.ts';
import { type Diagnosis, ok, problem, Skipped } from './doctor/diagnosis.ts';
import { checkHeartbeat, checkMail, checkWebhook } from './doctor/notify.ts';
import { tryRedis } from './doctor/redis.ts';
import {
  checkBranch,
  checkCi,
  checkDisk,
  checkForge,
  checkRemote,
  checkSettings,
  checkSigning,
  checkTasks,
} from './doctor/repository.ts';
import { checkPrograms, checkSandbox } from './doctor/sandbox.ts';
import type { Options } from './options.ts';
import { print, printJson, warn } from './output.ts';
import { abortOnSignal } from './signals.ts';

type Row = Diagnosis & { part: string };

/** Rows are printed as they come, so the columns cannot be fitted to them. */
const widths = { state: 9, part: 15 };

export async function main(_args: string[], options: Options & { send?: boolean }): Promise<number> {
  const signal = abortOnSignal(new Error('It was stopped.'));
  const parts: Row[] = [];
  for await (const row of examine(options.C, { send: options.send ?? false, say: warn, signal })) {
    parts.push(row);
    if (!options.json) print(describe(row));
  }
  const problems = parts.filter(({ state }) => state === 'problem').map(({ part }) => part);
  if (options.json) printJson({ ok: problems.length === 0, parts });
  else print(problems.length > 0 ? `\nTo fix: ${problems.join(', ')}.` : '\nNo problem found.');
  return problems.length > 0 ? 1 : 0;
}

async function* examine(folder: string, options: DoctorContext['options']): AsyncGenerator<Row> {
  const git = await diagnose(async () => ok(`${await (await findRepository(folder)).git.text(['version'])}.`));
  yield { part: 'git', ...git };
  if (git.state === 'problem') return;

  const project = await openProject(folder, 'optional').catch(messageOf);
  if (typeof project === 'string') {
    yield { part: 'settings', ...problem(`${project}\nThe other parts cannot be tried without the settings.`) };
    return;
  }
  const context = new DoctorContext(project, options);
  try {
    for (const [part, check] of checksFor(context)) {
      const { state, detail } = await diagnose(check);
      options.signal.throwIfAborted();
      yield { part, state, detail: context.redact(detail) };
    }
  } finally {
    await context.close();
  }
}

async function diagnose(check: () => Diagnosis | Promise<Diagnosis>): Promise<Diagnosis> {
  try {
    return await check();
  } catch (error) {
    return { state: error instanceof Skipped ? 'skipped' : 'problem', detail: messageOf(error) };
  }
}

function describe({ state, part, detail }: Row): string {
  const start = state.padEnd(widths.state) + `${part} `.padEnd(widths.part);
  return start + detail.replaceAll('\n', `\n${' '.repeat(start.length)}`);
}

/** An error that a check throws is reported as a problem. */
type Check = [part: string, check: () => Diagnosis | Promise<Diagnosis>];

/** A row for each part. One that the settings do not ask for is left out. */
function checksFor(context: DoctorContext): Check[] {
  const { settings } = context.project;
  const { remote, redis, notify } = settings;
  const { email, webhook, heartbeat } = notify;
  const rows: (Check | undefined | false | '')[] = [
    ['settings', () => checkSettings(context)],
    ['tasks', () => checkTasks(context)],
    remote && ['remote', () => checkRemote(context, remote)],
    (settings.forge || usesForge(settings)) && ['forge', () => checkForge(context)],
    ['branch', () => checkBranch(context)],
    ['ci', () => checkCi(context)],
    ['signing', () => checkSigning(context)],
    ['disk', () => checkDisk(context)],
    // Sandboxes and keys are then the workers' own.
    ...(redis ? [['redis', () => tryRedis(redis)] satisfies Check] : workerChecks(context)),
    email && ['mail', () => checkMail(context, email)],
    webhook && ['webhook', () => checkWebhook(context, webhook)],
    heartbeat && ['heartbeat', () => checkHeartbeat(heartbeat)],
  ];
  return rows.filter((row) => Array.isArray(row));
}

function workerChecks(context: DoctorContext): Check[] {
  const { settings } = context.project;
  return [
    ['sandbox', () => checkSandbox(context)],
    ['programs', () => checkPrograms(context)],
    ...settings.agents.flatMap(({ spec }): Check[] => [
      [`key ${spec.name}`, () => checkCredential(spec, settings)],
      [`agent ${spec.name}`, () => checkAgent(context, spec)],
    ]),
  ];
}
