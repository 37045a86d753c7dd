import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { openProject, type Project } from '../project/project.ts';
import { findRepository } from '../project/repository.ts';
import { settingsFingerprint } from '../settings/fingerprint.ts';
import type { ForgeKind } from '../settings/forge-schema.ts';
import { readSettings } from '../settings/read-settings.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { cron } from './schedule/cron.ts';
import { isHost, scheduleHosted, workflowsIn } from './schedule/hosted.ts';
import { launchd } from './schedule/launchd.ts';
import { systemd } from './schedule/systemd.ts';
import { configPath, type Job, jobName, type Timer } from './schedule/timer.ts';
import {
  addressVariables,
  carriedVariables,
  neededVariables,
  prepareEnvFile,
  readEnvFile,
} from './schedule/variables.ts';

/** In the order of preference. */
const timers = { systemd, launchd, cron };
type Kind = keyof typeof timers;
const kinds = Object.keys(timers) as Kind[];

type ScheduleFlags = Options & {
  at: string;
  until: string;
  kind?: Kind | ForgeKind;
  source?: string;
  print?: boolean;
  remove?: boolean;
};

export async function main(_args: string[], options: ScheduleFlags): Promise<number> {
  const repository = await findRepository(options.C);
  const name = jobName(repository);
  const envFile = configPath('nightjar', `${name}.env`);
  if (options.remove) {
    const removed = await remove(name, kinds);
    print(removed.length > 0 ? `Removed the nightly run from ${removed.join(' and ')}.` : 'No nightly run is set up.');
    for (const path of workflowsIn(repository.root)) print(`To stop the nights on hosted CI, delete ${path} and push.`);
    if (existsSync(envFile)) print(`Your keys are still in ${envFile}.`);
    return 0;
  }

  const project = await openProject(options.C, 'optional');
  if (isHost(options.kind)) return scheduleHosted(project, options.kind, options);
  if (options.source !== undefined) throw new Refusal('--source is for hosted CI. Add --kind github, gitlab or gitea.');
  const job = jobOf(project, name, envFile, options);
  const kind = options.kind ?? (await availableKind()) ?? (options.print ? 'cron' : undefined);
  if (!kind) throw new Refusal('Neither systemd, launchd nor cron is available. --print shows what to set up.');
  const timer = timers[kind];
  const needed = await neededVariables(project);
  if (options.print) {
    for (const [path, text] of filesOf(timer, job)) print(`==> ${path} <==\n${text}`);
    print(timer.byHand(job));
    if (!existsSync(envFile)) warn(`\nThe run does not start without ${envFile}. Make it, with mode 600.`);
  } else {
    prepareEnvFile(envFile, needed);
    await install(timer, job);
    const others = kinds.filter((other) => other !== kind);
    await remove(name, others);
    print(`${kind} will start a run every day at ${options.at}, to stop by ${options.until}.`);
    print([`Its keys: ${envFile}`, ...timer.notes(name)].join('\n'));
  }
  warnOfMissing(project, envFile, needed);
  return 0;
}

function jobOf(project: Project, name: string, envFile: string, { at, until }: ScheduleFlags): Job {
  const run = ['run', '--from', at, '--until', until, '--scheduled', nightlyFingerprint(project, envFile)];
  const nightjar = [process.execPath, `--env-file=${envFile}`, realpathSync(process.argv[1] ?? '')];
  const command = [...nightjar, '-C', project.root, ...run];
  const env = carriedVariables();
  const unfit = [...command, ...Object.values(env)].find((text) => /\p{Cc}/u.test(text));
  if (unfit)
    throw new Refusal(`${JSON.stringify(unfit)} holds a control character, which a timer cannot take. Rename it.`);
  return { name, at, command, env };
}

/** Of the settings as the night will read them, with the env file's values before this shell's. */
function nightlyFingerprint({ root }: Project, envFile: string): string {
  const filledIn = Object.entries(readEnvFile(envFile)).filter(([, value]) => value);
  const values = { ...process.env, ...Object.fromEntries(filledIn) };
  return settingsFingerprint(readSettings(root, { environment: 'optional', values }), values);
}

async function availableKind(): Promise<Kind | undefined> {
  for (const kind of kinds) if (await timers[kind].isAvailable()) return kind;
  return undefined;
}

function filesOf(timer: Timer, job: Job): [path: string, text: string][] {
  const texts = timer.texts(job);
  return timer.paths(job.name).map((path, index) => [path, texts[index] ?? '']);
}

async function install(timer: Timer, job: Job): Promise<void> {
  const files = filesOf(timer, job);
  const fresh = files.filter(([path]) => !existsSync(path));
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  await timer.enable(job).catch((error: unknown) => {
    // Left there, they would pass for a job that is set up.
    for (const [path] of fresh) rmSync(path);
    throw error;
  });
}

async function remove(name: string, among: Kind[]): Promise<Kind[]> {
  const inUse = among.filter((kind) => existsSync(timers[kind].paths(name)[0]));
  for (const kind of inUse) {
    await timers[kind].disable(name);
    for (const path of timers[kind].paths(name)) rmSync(path, { force: true });
  }
  return inUse;
}

function warnOfMissing(project: Project, envFile: string, needed: string[]): void {
  const values = readEnvFile(envFile);
  const missing = needed.filter((name) => !values[name]?.trim());
  if (missing.length === 0) return;
  warn(`\nThe run will not have your shell's variables. Fill these in, in ${envFile}: ${missing.join(', ')}.`);
  const guarded = addressVariables(project).filter(
    (name) => missing.includes(name) && !project.settings.secrets.includes(name),
  );
  if (guarded.length > 0)
    warn(
      `Then run \`nightjar schedule\` again, since the run holds ${guarded.join(', ')} to the value it was scheduled with.`,
    );
}
