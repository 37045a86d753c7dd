// Anyone can write an issue, so it is taken only as someone who may steer saw it.
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import { issueSchema, type Issue as ListedIssue } from '../../tasks/import/issues.ts';
import type { Comment, Forge, Issue, Person } from './forge.ts';

/** Putting a label on updates the issue too, and times may be whole seconds. */
const labellingTime = 1000;

export interface Seen {
  /** When its labels were put on, if that was by people who may steer. */
  seenAt?: number;
  /** Why they do not cover its present text. */
  leftOut?: string;
}

/** An issue form labels in the name of whoever fills it in. */
export async function whenSeen(forge: Forge, issue: Issue, labels: string[]): Promise<Seen> {
  const because = (cause: string) => ({ leftOut: `${cause}. Read it, take the label off and put it on again` });
  const nameOf = (person?: Person): string => oneLine(person?.login ?? '', 40) || 'someone unknown';
  const histories = await mapLimit(labels, 1, (label) => forge.history(issue.number, label));
  for (const { labelled } of histories)
    if (!labelled || !(await forge.maySteer(labelled.by)))
      return because(`it was labelled by ${nameOf(labelled?.by)}, who may not steer`);
  const seenAt = Math.max(...histories.map(({ labelled }) => labelled?.at ?? 0));
  for (const { by, at } of histories[0]?.edits ?? [])
    if (at >= seenAt && !(await forge.maySteer(by)))
      return { seenAt, ...because(`${nameOf(by)} has edited it since it was labelled`) };
  const mayHaveChanged = !forge.tellsEdits && issue.updatedAt > seenAt + labellingTime;
  if (!mayHaveChanged || (await forge.maySteer(issue.author))) return { seenAt };
  return {
    seenAt,
    ...because(`it has changed since it was labelled, and ${forge.name} does not tell who changed what`),
  };
}

/** With the comments that count: those of people who may steer, and what was there when it was labelled. None is nightjar's. */
export async function asSeen(forge: Forge, issue: Issue, all: Comment[], seenAt: number): Promise<ListedIssue> {
  const ofPeople = all.filter(({ marker }) => !marker);
  const comments = await mapLimit(ofPeople, 1, async ({ author, body, at, editedAt = at, isHidden }) => {
    const steers = await forge.maySteer(author);
    const isMinimized = isHidden || (!steers && editedAt >= seenAt);
    return { author, body, isMinimized, authorAssociation: steers ? 'COLLABORATOR' : 'NONE' };
  });
  return issueSchema.parse({ ...issue, comments });
}
