import type { Hints } from '../../workers/protocol/hints.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Task } from '../queue/task.ts';
import type { Night } from './night.ts';

export async function hintsFor(_night: Night, _task: Task, _tip: Commit): Promise<Hints> {
  return {};
}
