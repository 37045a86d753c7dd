// A prd.json, and Task Master's tasks.json.

import { z } from 'zod';
import { Refusal } from '../../../workers/lib/errors.ts';
import { isRecord } from '../../../workers/lib/json.ts';
import { clip, firstFew, oneLine } from '../../../workers/lib/text.ts';
import type { Backlog, BacklogItem } from './backlog-item.ts';
import { criteria, rankOf } from './backlog-item.ts';

const key = z.union([z.string(), z.number()]).transform(String);
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined);
const keys = z
  .array(key)
  .nullish()
  .transform((value) => value ?? []);

const storySchema = z.object({
  id: key.default(''),
  title: text,
  description: text,
  acceptanceCriteria: z.array(z.string()).optional(),
  steps: z.array(z.string()).optional(),
  notes: text,
  priority: z.number().optional().catch(undefined),
  dependsOn: keys,
  dependencies: keys,
  passes: z.boolean().default(false),
});
const prdSchema = z.object({
  project: text.catch(undefined),
  description: text.catch(undefined),
  userStories: z.array(storySchema.loose()),
});

const partSchema = z.object({ title: z.string(), description: text, details: text, status: text });
const masterTaskSchema = partSchema.extend({
  id: key,
  testStrategy: text,
  priority: text,
  dependencies: keys,
  subtasks: z.array(partSchema).nullish(),
});
const listSchema = z.object({ tasks: z.array(masterTaskSchema) });

/** Throws a Refusal for JSON of another form. */
export function readJsonBacklog(json: unknown, file: string): Backlog {
  const isPrd = Array.isArray(json) || (isRecord(json) && 'userStories' in json);
  // Task Master keeps a list for each tag. The others are for other branches.
  const tags = isRecord(json) && !('tasks' in json) ? Object.keys(json) : [];
  const tag = tags.includes('master') ? 'master' : tags[0];
  const otherTags = tags.filter((each) => each !== tag);
  const notes =
    otherTags.length > 0 ? [oneLine(`Only the tag ${tag} is read, not ${firstFew(otherTags, 5)}.`, 300)] : [];
  const { data, error } = isPrd
    ? prdSchema
        .transform((prd) => fromPrd(prd, !Array.isArray(json)))
        .safeParse(Array.isArray(json) ? { userStories: json } : json)
    : listSchema
        .transform(({ tasks }) => ({ items: tasks.map(fromMasterTask), notes }))
        .safeParse(isRecord(json) && tag ? json[tag] : json);
  if (data) return data;
  throw new Refusal(
    `${file} is neither a prd.json with \`userStories\` nor a tasks.json of Task Master.\n${clip(z.prettifyError(error), 500)}`,
  );
}

/** A PRD's stories run one after another, unless they say what they depend on. A bare list of features has no order. */
function fromPrd({ project, description, userStories }: z.infer<typeof prdSchema>, hasOrder: boolean): Backlog {
  const items = userStories.map(fromStory).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const isChain = hasOrder && items.every(({ needs }) => needs.length === 0);
  const context = [project, description].filter(Boolean).join(': ');
  const unread = new Set(userStories.flatMap(Object.keys).filter((name) => !Object.hasOwn(storySchema.shape, name)));
  return {
    items: items.map((item, at) => ({ ...item, context, stage: isChain ? at : undefined })),
    notes:
      unread.size > 0 ? [oneLine(`These keys of the stories are not read: ${firstFew([...unread], 10)}.`, 300)] : [],
  };
}

function fromStory(story: z.infer<typeof storySchema>): BacklogItem {
  const { id, title, description, notes, priority, passes } = story;
  return {
    key: id,
    title: title ?? description ?? '',
    text: [title && description, criteria(story.acceptanceCriteria ?? story.steps), notes],
    needs: [...story.dependsOn, ...story.dependencies],
    isDone: passes,
    rank: priority,
  };
}

function fromMasterTask(task: z.infer<typeof masterTaskSchema>): BacklogItem {
  const isDone = (status = ''): boolean => /^(done|completed|cancelled|deferred)$/.test(status);
  const parts = (task.subtasks ?? []).filter(({ status }) => !isDone(status));
  return {
    key: task.id,
    title: task.title,
    text: [
      task.description,
      task.details,
      parts
        .map(({ title, description, details }) => `- ${[title, description, details].filter(Boolean).join('. ')}`)
        .join('\n'),
      task.testStrategy && `How to test it: ${task.testStrategy}`,
    ],
    // `3.2` is a subtask of 3.
    needs: task.dependencies.map((need) => need.split('.')[0] ?? need),
    isDone: isDone(task.status) && task.status !== 'deferred',
    leftOut: task.status === 'deferred' ? 'it is deferred' : undefined,
    rank: rankOf(task.priority),
  };
}
