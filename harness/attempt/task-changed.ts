import { type Ending, ending } from '../../workers/protocol/outcomes.ts';
import { isNotReverted } from '../queue/git-history.ts';
import type { Queue } from '../queue/queue.ts';
import type { Task } from '../tasks/task.ts';

/** Says so if the task, as an attempt took it up, is no longer wanted. */
export function taskChanged(queue: Queue, task: Task): Ending | undefined {
  const now = queue.latest(task);
  const landed = queue.history.landings.get(task.id)?.some(isNotReverted);
  if (now?.revision === task.revision && !now.hold && !landed) return undefined;
  const what = landed ? 'merged by someone else' : now?.hold ? 'put on hold' : 'edited or removed';
  return ending('superseded', 'task_changed', `The task was ${what} while this attempt ran.`);
}
