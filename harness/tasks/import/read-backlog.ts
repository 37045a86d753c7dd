import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, Refusal } from '../../../workers/lib/errors.ts';
import { whyUnreadable } from '../../../workers/lib/files.ts';
import { isRecord } from '../../../workers/lib/json.ts';
import { clip, firstFew, oneLine } from '../../../workers/lib/text.ts';
import { largestFile } from '../../yaml/parse.ts';
import type { Backlog } from './backlog-item.ts';
import { readCard } from './cards.ts';
import { readChecklist } from './checklist.ts';
import { beadSchema, fromBeads, fromIssues, issueSchema } from './issues.ts';
import { readJsonBacklog } from './json.ts';

/** A file of any known format, or a folder of Backlog.md cards. */
export function readBacklog(path: string, shown: string): Backlog {
  const read = (file: string): string => {
    if (statSync(file).size > largestFile)
      throw new Refusal(`${shown} is larger than ${largestFile / 1e6} MB. Split it.`);
    const text = new TextDecoder().decode(readFileSync(file));
    if (text.includes('\0')) throw new Refusal(`${shown} is not UTF-8 text. Save it as that.`);
    return text;
  };
  try {
    if (!statSync(path).isDirectory()) {
      const text = read(path);
      // As a failed export leaves it. To follow it would remove every task.
      if (text.trim() === '') throw new Refusal(`${shown} is empty, so it has no tasks, and none was removed.`);
      return backlogIn(text, shown);
    }
    const folder = [join(path, 'tasks'), path].find(existsSync) ?? path;
    const cards = readdirSync(folder)
      .filter((name) => name.endsWith('.md'))
      .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
      .map((name) => ({ name, card: readCard(read(join(folder, name))) }));
    const unread = cards.flatMap(({ name, card }) => (card || /^readme\.md$/i.test(name) ? [] : oneLine(name, 100)));
    return {
      items: cards.flatMap(({ card }) => card ?? []),
      notes:
        unread.length > 0
          ? [`Left out, for want of readable front matter with id and title: ${firstFew(unread, 10)}.`]
          : [],
      isPartial: unread.length > 0,
    };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(`${shown} ${whyUnreadable(error)}. Name a backlog file, or a folder of Backlog.md cards.`);
  }
}

/** The name's ending tells the format. */
export function backlogIn(text: string, name: string): Backlog {
  if (/\.jsonl$/i.test(name)) {
    const lines = text.split('\n').map((line, at) => ({ line, place: `${name}:${at + 1}` }));
    const beads = lines
      .filter(({ line }) => line.trim())
      .map(({ line, place }) => checked(beadSchema, jsonIn(line, place), place, 'an issue of beads'));
    return fromBeads(beads);
  }
  if (/\.json$/i.test(name)) {
    const json = jsonIn(text, name);
    const isIssues =
      Array.isArray(json) &&
      json.some((each) => isRecord(each) && ('body' in each || ('number' in each && !('passes' in each))));
    if (!isIssues) return readJsonBacklog(json, name);
    return fromIssues(
      checked(z.array(issueSchema), json, name, 'what `gh issue list --json number,title,body,author,comments` prints'),
    );
  }
  const card = readCard(text);
  return card ? { items: [card], notes: [] } : readChecklist(text);
}

function jsonIn(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal(`${place} is not valid JSON: ${oneLine(messageOf(error), 200)}. Correct it.`);
  }
}

function checked<T>(schema: z.ZodType<T>, json: unknown, place: string, wanted: string): T {
  const { data, error } = schema.safeParse(json);
  if (error) throw new Refusal(`${place} is not ${wanted}.\n${clip(z.prettifyError(error), 500)}`);
  return data;
}
