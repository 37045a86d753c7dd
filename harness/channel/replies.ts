// A reply is a review that requests changes, with its line comments, or a comment that begins with `/nightjar`.
import { cutIndex } from '../../workers/lib/text.ts';
import { type Comment, command, type Forge, type Person, type Review } from '../land/forge/forge.ts';
import { longestReply, reply } from '../queue/answering.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { visibleText } from '../tasks/import/backlog-item.ts';

interface Said {
  id: string;
  author: Person;
  text: string;
}

/** Oldest first, whoever wrote them. Each holds only its own author's words. */
export function repliesIn(comments: Comment[], reviews: Review[]): Said[] {
  const commands = comments.filter(({ body }) => command.test(body));
  const ofReview = (review: Review): Comment[] =>
    [review, ...review.lineComments].filter(
      ({ author, body }) =>
        author.id === review.author.id && !commands.some((each) => each.author.id === author.id && each.body === body),
    );
  const all = [
    ...commands.map((comment) => ({ ...comment, parts: [comment] })),
    ...reviews.map((review) => ({ ...review, parts: ofReview(review) })),
  ];
  return all
    .sort((a, b) => a.at - b.at)
    .flatMap(({ id, author, parts }) =>
      inPieces(parts.flatMap(wordsOf).join('\n\n')).map((text, at) => ({ id: at ? `${id}.${at}` : id, author, text })),
    );
}

function wordsOf({ body, path, line, isHidden }: Comment): string[] {
  const words = isHidden ? '' : visibleText(body.replace(command, ''));
  if (!words) return [];
  return [path ? `On ${path}${line ? `, line ${line}` : ''}:\n${words}` : words];
}

/** Its author is not there to be told that it is too long. */
function inPieces(text: string): string[] {
  if (text.length <= longestReply) return text.trim() ? [text] : [];
  const end = cutIndex(text, longestReply);
  return [...inPieces(text.slice(0, end)), ...inPieces(text.slice(end))];
}

/** Passes on those that are new, and whose authors may steer. */
export async function takeReplies(
  { project, say }: RunContext,
  forge: Forge,
  status: TaskStatus,
  { url, comments, reviews = [] }: { url: string; comments: Comment[]; reviews?: Review[] },
): Promise<void> {
  const taken = new Set(status.answers.replies.map(({ source }) => source));
  for (const { id, author, text } of repliesIn(comments, reviews)) {
    const source = `${url}#${id}`;
    if (taken.has(source) || !(await forge.maySteer(author))) continue;
    const objection = await reply(project, status, text, { source, by: author.login });
    say(objection ?? `${status.id}: ${author.login} has replied on ${url}`);
  }
}
