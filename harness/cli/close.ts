import { messageOf } from '../../workers/lib/errors.ts';
import { followProposals } from '../attempt/follow-proposals.ts';
import { openForge } from '../land/forge/open.ts';
import type { Project } from '../project/project.ts';
import { refuseUntrusted, untrustedReach } from '../project/trust.ts';
import { close } from '../queue/answering.ts';
import { keptRef } from '../queue/names.ts';
import { Queue } from '../queue/queue.ts';
import { type TaskStatus, taskWithId } from '../queue/task-status.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { readProject, tasksNamed } from './read-project.ts';

export async function main(ids: string[], options: Options & { why?: string }): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = tasksNamed(project, statuses, ids);
  return (await closeTasks(project, chosen, options.why)) ? 0 : 1;
}

/** Says what became of them and of the tasks that need them. Returns whether all were closed. */
export async function closeTasks(project: Project, chosen: TaskStatus[], why?: string): Promise<boolean> {
  const closed: TaskStatus[] = [];
  for (const status of chosen) {
    const objection = await close(project, status, why);
    if (objection) warn(objection);
    else closed.push(status);
  }
  const queue = await Queue.open(project);
  await followProposals(project, queue, { say: warn });
  const after = queue.statuses();
  for (const { id, proposal } of closed) {
    const commit = taskWithId(after, id).answers.closed?.commit;
    print(`${id} is closed.${commit ? ` Its work is kept at ${keptRef(id, commit)}.` : ''}`);
    if (proposal?.url) await closePullRequest(project, proposal.url);
    for (const other of after.filter(
      ({ state, task }) => state !== 'merged' && state !== 'closed' && task?.needs.includes(id),
    ))
      print(`${other.id} needs ${id}. Close it too, or take ${id} out of its \`needs\` in ${other.file}.`);
  }
  return closed.length === chosen.length;
}

async function closePullRequest(project: Project, url: string): Promise<void> {
  try {
    refuseUntrusted(await untrustedReach(project));
    const forge = await openForge(project);
    if ((await forge.pullRequest(url)).state === 'merged') warn(`But its pull request has been merged: ${url}`);
    else await forge.close(url).then(() => print(`Its pull request is closed too: ${url}`));
  } catch (error) {
    warn(`Close its pull request yourself: ${url}\n${messageOf(error)}`);
  }
}
