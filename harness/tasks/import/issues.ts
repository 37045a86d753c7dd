// A forge's issues, and those of beads.

import { z } from 'zod';
import { groupBy } from '../../../workers/lib/collections.ts';
import { firstFew, oneLine } from '../../../workers/lib/text.ts';
import { isSafeId } from '../task-schema.ts';
import { type Backlog, type BacklogItem, nameOf, visibleText } from './backlog-item.ts';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
/** Empty for an account that was deleted. */
const login = z
  .object({ login: text })
  .nullish()
  .transform((author) => author?.login ?? '');

/** As `gh issue list --json` prints one. */
export const issueSchema = z.object({
  number: z.number(),
  title: z.string(),
  body: z.string().nullish(),
  state: text,
  author: login,
  comments: z
    .array(z.object({ author: login, authorAssociation: text, body: text, isMinimized: z.boolean().nullish() }))
    .optional(),
});
export type Issue = z.infer<typeof issueSchema>;

const ownPeople = ['OWNER', 'MEMBER', 'COLLABORATOR'];

/** Anyone can comment, so only the words of the issue's author and of the repository's own people are taken. */
export function fromIssues(issues: Issue[]): Backlog {
  const notes: string[] = [];
  const items = issues.map(({ number, title, body, state, author, comments = [] }): BacklogItem => {
    const [id, isDone] = [`issue-${number}`, /^closed$/i.test(state)];
    const taken = comments.filter(
      (each) => !each.isMinimized && (ownPeople.includes(each.authorAssociation) || (author && each.author === author)),
    );
    if (!isDone)
      notes.push(
        ...unheard(
          id,
          comments.filter((each) => !taken.includes(each)),
        ),
      );
    return {
      key: `#${number}`,
      id,
      title,
      identity: title,
      text: [body ?? ''],
      comments: taken.flatMap((each) =>
        said(ownPeople.includes(each.authorAssociation) ? 'A maintainer' : 'Its author', each.body),
      ),
      needs: issuesNeeded([body ?? '', ...taken.map((each) => each.body)].map(visibleText).join('\n')).map(
        (other) => `#${other}`,
      ),
      isDone,
      rank: number,
    };
  });
  const lacking = (['body', 'comments'] as const).filter((key) => issues.some((issue) => issue[key] === undefined));
  if (lacking.length > 0)
    notes.push(
      `The list lacks the issues' ${lacking.join(' and ')}. Make it with --json number,title,body,author,comments.`,
    );
  return { items, notes };
}

/** The numbers in phrases like "Depends on #4". */
export function issuesNeeded(words: string): string[] {
  const mentions = words.match(/\b(?:depends on|blocked by|needs|requires):?(?:[ ,]*(?:and )?#\d+)+/gi) ?? [];
  return mentions.flatMap((mention) => mention.match(/\d+/g) ?? []);
}

function said(who: string, words: string): string[] {
  return visibleText(words) ? [`${who} added:\n${visibleText(words)}`] : [];
}

function unheard(name: string, comments: { author: string }[]): string[] {
  const authors = [...new Set(comments.map(({ author }) => oneLine(author, 40) || 'a deleted account'))];
  return authors.length > 0 ? [`${name}: comments by ${firstFew(authors, 5)} are left out.`] : [];
}

const list = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

/** One line of issues.jsonl. */
export const beadSchema = z.object({
  id: z.string(),
  title: z.string(),
  description: text,
  design: text,
  acceptance_criteria: text,
  notes: text,
  status: text,
  issue_type: text,
  priority: z.number().catch(2),
  created_by: text,
  owner: text,
  assignee: text,
  dependencies: list(z.object({ depends_on_id: z.string(), type: text })),
  comments: list(z.object({ author: text, text })),
});
type Bead = z.infer<typeof beadSchema>;

/** beads also keeps messages, gates and the like as issues. */
const work = /^(task|bug|feature|chore|epic|story|)$/;

/** An issue with open children is only their context: it passes on what blocks it, and whatever waits for it waits for them. */
export function fromBeads(beads: Bead[]): Backlog {
  const isDone = ({ status }: Bead): boolean => /^(closed|tombstone)$/.test(status);
  const linked = (bead: Bead | undefined, kind: string): string[] =>
    bead?.dependencies.filter(({ type }) => type === kind).map((link) => link.depends_on_id) ?? [];
  const byId = new Map(beads.map((bead) => [bead.id, bead]));
  const parentOf = (bead: Bead): string => linked(bead, 'parent-child')[0] ?? '';
  const children = groupBy(
    beads.filter((bead) => !isDone(bead)),
    parentOf,
  );
  const reach = (id: string, next: (id: string) => string[]): string[] => {
    const found = new Set([id]);
    for (const each of found) for (const other of next(each)) found.add(other);
    return [...found];
  };
  const leavesOf = (id: string): string[] =>
    reach(id, (each) => children.get(each)?.map((child) => child.id) ?? []).filter((each) => !children.has(each));
  const whyLeftOut = ({ id, status, issue_type: type }: Bead): string | undefined => {
    if (children.has(id)) return 'its children are the tasks';
    if (!/^(open|blocked|)$/.test(status)) return `its status is ${oneLine(status, 30)}`;
    return work.test(type) ? undefined : `its type is ${oneLine(type, 30)}`;
  };

  const notes: string[] = [];
  const items = [...byId.values()].map((bead): BacklogItem => {
    const { id: key, title, description, design, acceptance_criteria: criteria, comments } = bead;
    const id = isSafeId(key) ? key : undefined;
    const taken = comments.filter(
      ({ author }) => author && [bead.created_by, bead.owner, bead.assignee].includes(author),
    );
    if (!isDone(bead))
      notes.push(
        ...unheard(
          nameOf({ id, title }),
          comments.filter((each) => !taken.includes(each)),
        ),
      );
    const parent = byId.get(parentOf(bead));
    const blockers = reach(key, (each) => linked(byId.get(each), 'parent-child')).flatMap((each) =>
      linked(byId.get(each), 'blocks'),
    );
    return {
      key,
      id,
      title,
      text: [description, design, criteria && `It is done when:\n${criteria}`, bead.notes],
      comments: taken.flatMap((each) => said('A maintainer', each.text)),
      place: parent?.title,
      context: parent?.description,
      needs: blockers.flatMap(leavesOf),
      isDone: isDone(bead),
      leftOut: whyLeftOut(bead),
      rank: bead.priority,
    };
  });
  return { items, notes };
}
