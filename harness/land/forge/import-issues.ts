// A forge's issues, as a backlog for `import`.
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { Project } from '../../project/project.ts';
import type { Backlog } from '../../tasks/import/backlog-item.ts';
import { fromIssues } from '../../tasks/import/issues.ts';
import { ForgeFault } from './http.ts';
import { openForge } from './open.ts';
import { asSeen, whenSeen } from './seen-issue.ts';

export async function issuesToImport(project: Project, labels: string[], most: number): Promise<Backlog> {
  const forge = await openForge(project);
  try {
    if (!project.settings.forge?.people && !(await forge.tellsWriters()))
      throw new Refusal(`${forge.name} does not tell this token who has write access. Name them in \`forge.people\`.`);
    const read = await mapLimit(await forge.openIssues(labels, most), 4, async (issue) => {
      const { seenAt = 0, leftOut } = await whenSeen(forge, issue, labels);
      return {
        issue: await asSeen(forge, issue, leftOut ? [] : await forge.comments({ issue: issue.number }), seenAt),
        leftOut,
      };
    });
    const { items, notes } = fromIssues(read.map(({ issue }) => issue));
    return { items: items.map((item, at) => ({ ...item, leftOut: read[at]?.leftOut })), notes };
  } catch (error) {
    throw error instanceof ForgeFault ? new Refusal(`The issues could not be read. ${error.message}`) : error;
  }
}
