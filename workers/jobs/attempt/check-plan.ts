// Holds the test writer's plan to the task and to the project.

import { emptyCovers } from '../../checks/covers.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf } from '../../git/trees.ts';
import { describeEmptyCovers } from '../../protocol/draft-text.ts';
import type { Plan } from '../../protocol/drafts.ts';
import type { Subject } from './context.ts';

export async function mistakeInPlan({ worker, job }: Subject, { kind, covers }: Plan): Promise<string | undefined> {
  if (kind && job.task.isKindWritten)
    return 'The maintainer wrote `kind: change`, and that stands. Leave out `kind`, and write tests or ask a question.';
  if (!covers) return undefined;
  const paths = (await entriesOf(worker.stores.private, job.start.commit)).map(({ path }) => readablePath(path));
  const testFiles = job.checks.flatMap((each) => (each.check === 'only_tests' ? each.testFiles : []));
  const empty = emptyCovers(covers, paths, testFiles);
  return empty.length > 0 ? describeEmptyCovers(empty) : undefined;
}
