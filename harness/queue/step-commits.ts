// The message of a finished step's commit.

import { stepKeys } from '../tasks/revision.ts';
import type { Task } from '../tasks/task.ts';
import { subjectOf } from './commit-messages.ts';

/** For a finished step, counted from 1. `base` is the commit of the target that it stands on. */
export function stepMessage(task: Task, number: number, base: string): string {
  const { id, steps, given } = task;
  const subject = subjectOf({ id: `${id}, step ${number} of ${steps.length}`, spec: steps[number - 1]?.spec ?? '' });
  const files = given.map(({ to }) => `Nightjar-Given: ${to}\n`).join('');
  return `${subject}\n\nNightjar-Step: ${stepKeys(task)[number - 1]} ${base}\n${files}`;
}

export function readStep(message: string): { key: string; base: string; given: string[] } | undefined {
  const [, key, base] = /^Nightjar-Step: (\S+) ([0-9a-f]+)$/m.exec(message) ?? [];
  const given = [...message.matchAll(/^Nightjar-Given: (.+)$/gm)].map(([, path = '']) => path);
  return key && base ? { key, base, given } : undefined;
}
