// A forge's issues, as a backlog for `import`. Anyone can write one, so it is taken only as someone who may steer saw it.
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import type { Project } from '../../project/project.ts';
import type { Backlog } from '../../tasks/import/backlog-item.ts';
import { fromIssues, issueSchema } from '../../tasks/import/issues.ts';
import type { Forge, Issue, Person } from './forge.ts';
import { ForgeFault } from './http.ts';
import { openForge } from './open.ts';

/** Putting a label on updates the issue too, and times may be whole seconds. */
const labellingTime = 1000;

export async function issuesToImport(project: Project, labels: string[], most: number): Promise<Backlog> {
  const forge = await openForge(project);
  try {
    if (!project.settings.forge?.people && !(await forge.tellsWriters()))
      throw new Refusal(`${forge.name} does not tell this token who has write access. Name them in \`forge.people\`.`);
    const read = await mapLimit(await forge.openIssues(labels, most), 4, async (issue) => {
      const { seenAt = 0, leftOut } = await whenSeen(forge, issue, labels);
      const comments = await mapLimit(leftOut ? [] : await forge.comments(issue.number), 1, async (comment) => {
        const { author, body, at, editedAt = at, isHidden } = comment;
        const steers = await forge.maySteer(author);
        const isMinimized = isHidden || (!steers && editedAt >= seenAt);
        return { author, body, isMinimized, authorAssociation: steers ? 'COLLABORATOR' : 'NONE' };
      });
      return { issue: issueSchema.parse({ ...issue, comments }), leftOut };
    });
    const { items, notes } = fromIssues(read.map(({ issue }) => issue));
    return { items: items.map((item, at) => ({ ...item, leftOut: read[at]?.leftOut })), notes };
  } catch (error) {
    throw error instanceof ForgeFault ? new Refusal(`The issues could not be read. ${error.message}`) : error;
  }
}

/** When its labels were put on, or why they do not cover its text. An issue form labels in the name of whoever fills it in. */
async function whenSeen(forge: Forge, issue: Issue, labels: string[]): Promise<{ seenAt?: number; leftOut?: string }> {
  const because = (cause: string) => ({ leftOut: `${cause}. Read it, take the label off and put it on again` });
  const nameOf = (person?: Person): string => oneLine(person?.login ?? '', 40) || 'someone unknown';
  const histories = await mapLimit(labels, 1, (label) => forge.history(issue.number, label));
  for (const { labelled } of histories)
    if (!labelled || !(await forge.maySteer(labelled.by)))
      return because(`it was labelled by ${nameOf(labelled?.by)}, who may not steer`);
  const seenAt = Math.max(...histories.map(({ labelled }) => labelled?.at ?? 0));
  const edited = histories[0]?.edited;
  if (edited && edited.at >= seenAt && !(await forge.maySteer(edited.by)))
    return because(`${nameOf(edited.by)} has edited it since it was labelled`);
  if (!forge.tellsEdits && issue.updatedAt > seenAt + labellingTime && !(await forge.maySteer(issue.author)))
    return because(`it has changed since it was labelled, and ${forge.name} does not tell whether its text has`);
  return { seenAt };
}
