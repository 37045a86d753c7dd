// Which of the user's lessons go into a task's prompts.
import { keywordsOf } from '../../workers/agents/search/keywords.ts';
import { clipWithCount } from '../../workers/lib/text.ts';
import { addressOf } from '../queue/lessons.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';

/** In characters. Every request to the model carries them, and one must not crowd out the rest. */
const room = { lessons: 8000, lesson: 2000 };
/** The part of its words that the shorter of two texts must share with the other, for both to be about one thing. */
const leastShared = 0.3;

export function lessonsFor({ queue, say }: RunContext, task: Task): string[] {
  const { lessons, problem } = queue.lessons();
  if (problem) say(problem);
  const specOf = (id: string): string | undefined =>
    queue.recentTasks().tasks.find((each) => each.id === id)?.spec ?? (queue.history.landings.has(id) ? id : undefined);
  let used = 0;
  return lessonsBearingOn(task, lessons, specOf)
    .map((lesson) => clipWithCount(lesson, room.lesson))
    .filter(({ length }) => {
      used += length;
      return used <= room.lessons;
    });
}

/**
 * The task's own, then those for every task, then those of a task that it needs or resembles. Each newest first.
 * `specOf` knows nothing of a word that is no task's id, so "Style: use tabs" is for every task.
 */
export function lessonsBearingOn(
  { id, spec, needs }: Pick<Task, 'id' | 'spec' | 'needs'>,
  lessons: string[],
  specOf: (id: string) => string | undefined,
): string[] {
  const words = new Set(keywordsOf(`${id} ${spec}`));
  const resembles = (text: string): boolean => {
    const others = keywordsOf(text);
    const shared = others.filter((word) => words.has(word)).length;
    return shared > 0 && shared >= leastShared * Math.min(others.length, words.size);
  };
  const [own, general, related]: [string[], string[], string[]] = [[], [], []];
  for (const lesson of lessons.toReversed()) {
    const { ids, text } = addressOf(lesson);
    const specs = ids.flatMap((each) => specOf(each) ?? []);
    if (ids.includes(id)) own.push(lesson);
    else if (specs.length === 0) general.push(lesson);
    else if (ids.some((each) => needs.includes(each)) || [text, ...specs].some(resembles)) related.push(lesson);
  }
  return [...own, ...general, ...related];
}
