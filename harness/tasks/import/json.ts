// A prd.json, and Task Master's tasks.json.

import { z } from 'zod';
import { Refusal } from '../../../workers/lib/errors.ts';
import { isRecord } from '../../../workers/lib/json.ts';
import { clip } from '../../../workers/lib/text.ts';
import type { BacklogItem } from './backlog-item.ts';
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
const prdSchema = z.union([
  z.object({ userStories: z.array(storySchema) }).transform(({ userStories }) => userStories),
  z.array(storySchema),
]);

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
export function readJsonBacklog(json: unknown, file: string): BacklogItem[] {
  const isPrd = Array.isArray(json) || (isRecord(json) && 'userStories' in json);
  // Task Master keeps a list for each tag. The others are for other branches.
  const list = isRecord(json) && !('tasks' in json) ? (json.master ?? Object.values(json)[0]) : json;
  const { data, error } = isPrd
    ? prdSchema.transform((stories) => stories.map(fromStory)).safeParse(json)
    : listSchema.transform(({ tasks }) => tasks.map(fromMasterTask)).safeParse(list);
  if (data) return data;
  throw new Refusal(
    `${file} is neither a prd.json with \`userStories\` nor a tasks.json of Task Master.\n${clip(z.prettifyError(error), 500)}`,
  );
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
    isDone: isDone(task.status),
    rank: rankOf(task.priority),
  };
}
