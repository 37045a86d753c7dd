// A forge's issues, as a backlog for `import`.
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { Project } from '../../project/project.ts';
import type { Backlog } from '../../tasks/import/backlog-item.ts';
import { fromIssues, issueSchema } from '../../tasks/import/issues.ts';
import { ForgeFault } from './http.ts';
import { openForge } from './open.ts';

export async function issuesToImport(project: Project, labels: string[], most: number): Promise<Backlog> {
  const forge = await openForge(project);
  try {
    const issues = await mapLimit(await forge.openIssues(labels, most), 4, async (issue) => {
      const said = (await forge.comments({ issue: issue.number })).filter(({ marker }) => !marker);
      const comments = await mapLimit(said, 1, async ({ author, body, isHidden }) => ({
        author,
        body,
        isMinimized: isHidden,
        authorAssociation: (await forge.maySteer(author)) ? 'COLLABORATOR' : 'NONE',
      }));
      return issueSchema.parse({ ...issue, comments });
    });
    return fromIssues(issues);
  } catch (error) {
    throw error instanceof ForgeFault ? new Refusal(`The issues could not be read. ${error.message}`) : error;
  }
}
