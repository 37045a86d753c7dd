import { text } from 'node:stream/consumers';
import { Refusal } from '../../workers/lib/errors.ts';
import { reply } from '../queue/answering.ts';
import { Queue } from '../queue/queue.ts';
import { type TaskStatus, taskWithId } from '../queue/task-status.ts';
import { codeAsWords } from '../report/format.ts';
import type { Options } from './options.ts';
import { print, warn } from './output.ts';
import { readProject, taskNamed } from './read-project.ts';

export async function main([id = '', ...words]: string[], options: Options): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const status = taskNamed(project, statuses, id);
  const said = words.join(' ');
  if (/^--?\w[\w-]*$/.test(said)) throw new Refusal(`\`reply\` has no option ${said}. Say in words what is to change.`);
  const objection = await reply(project, status, said === '-' ? await text(process.stdin) : said);
  if (objection) {
    warn(objection);
    return 1;
  }
  print(afterReply(taskWithId((await Queue.open(project)).statuses(), status.id)));
  return 0;
}

export function afterReply({ id, state, detail, answers }: TaskStatus): string {
  if (state === 'running')
    return `${id} is running. That attempt does not land, and the next goes on from it with your reply.`;
  if (state !== 'queued') return `${id} has your reply, and is ${codeAsWords(state)}. ${detail ?? ''}`.trimEnd();
  const goesOn = answers.replies.at(-1)?.head ? 'goes on from the work so far' : 'takes it up';
  return `${id} has your reply. The next run ${goesOn}.`;
}
