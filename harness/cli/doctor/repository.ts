import { statfsSync } from 'node:fs';
import { Fault } from '../../../workers/protocol/faults.ts';
import { Committer } from '../../land/committer.ts';
import { tryForge } from '../../land/forge/open.ts';
import { refuseNameClash } from '../../land/target.ts';
import { unusedFilters } from '../../project/filters/checkout-form.ts';
import { Queue } from '../../queue/queue.ts';
import { checkCostLimits } from '../../run/cost-limits.ts';
import { diskFault } from '../../run/disk-space.ts';
import { readSettings } from '../../settings/read-settings.ts';
import { missedCi } from '../init/missed-ci.ts';
import type { DoctorContext } from './context.ts';
import { type Diagnosis, ok, problem, Skipped, warning } from './diagnosis.ts';
import { dryRunPush } from './remote.ts';

/** As a run reads them, with every variable required. */
export async function checkSettings({ project }: DoctorContext): Promise<Diagnosis> {
  readSettings(project.root);
  await checkCostLimits(project.settings, []);
  return ok('nightjar.yaml is valid, and the variables in its addresses are set.');
}

export async function checkTasks({ project }: DoctorContext): Promise<Diagnosis> {
  const { tasks, invalid } = (await Queue.open(project)).tasks();
  if (invalid.length > 0) return problem(invalid.map((task) => task.problem).join('\n'));
  return tasks.length > 0 ? ok(`${tasks.length} valid, none invalid.`) : warning('There are none. Run `nightjar add`.');
}

export async function checkRemote(context: DoctorContext, remote: string): Promise<Diagnosis> {
  await dryRunPush(context.project, remote, await context.tip(), context.options.signal);
  return ok(`${remote} gives ${context.project.branch}, and allows a dry run of a push.`);
}

export async function checkForge({ project, options }: DoctorContext): Promise<Diagnosis> {
  const forge = await tryForge(project, options.signal);
  if (forge instanceof Fault) return problem(forge.message);
  const [login, { people }] = [await forge.me(), project.settings.forge ?? {}];
  const found = `${forge.name} shows ${forge.url} to ${login}.`;
  if (people) return ok(`${found} These may steer: ${people.join(', ')}.`);
  if (await forge.tellsWriters()) return ok(`${found} Those with write access may steer.`);
  return warning(`${found} It does not tell ${login} who has write access, so nobody can steer. Set \`forge.people\`.`);
}

export async function checkBranch(context: DoctorContext): Promise<Diagnosis> {
  const { branch, settings } = context.project;
  await refuseNameClash(context.project);
  await context.tip().catch((error: unknown) => {
    throw settings.remote ? new Skipped('It needs the remote.') : error;
  });
  const commit = await context.published();
  const unused = await unusedFilters(context.project, commit);
  if (unused.length > 0) return warning(unused.join('\n'));
  return ok(`${branch} is at ${commit.slice(0, 7)}. It lacks no submodule and no git filter.`);
}

export async function checkCi(context: DoctorContext): Promise<Diagnosis> {
  const missed = await missedCi(context.project, await context.needCheckout());
  return missed ? warning(missed) : ok('The settings miss no step of CI that nightjar could run.');
}

export async function checkSigning(context: DoctorContext): Promise<Diagnosis> {
  const committer = new Committer(context.project);
  if (!committer.signs) return ok('commit.gpgsign is off.');
  const commit = await context.needCheckout();
  try {
    await committer.commit(`${commit}^{tree}`, commit, 'A trial');
    return ok('A trial commit was signed with no prompt.');
  } catch (error) {
    if (!(error instanceof Fault) || error.outcome.reason !== 'signing') throw error;
    const remedy =
      'Nothing lands until it can. Use a key that needs no passphrase or touch, or keep it unlocked in its agent.';
    return problem(`${error.message} ${remedy}\n${error.outcome.excerpt}`);
  }
}

export function checkDisk({ project }: DoctorContext): Diagnosis {
  const fault = diskFault(project);
  if (fault) return problem(`${fault.message} Free some space. XDG_CACHE_HOME moves the workspaces.`);
  const { bavail, bsize } = statfsSync(project.stores.dir);
  return ok(`${((bavail * bsize) / 1e9).toFixed(1)} GB are free for workspaces.`);
}
