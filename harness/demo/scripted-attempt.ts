// One attempt of the demo: the model's replies, and what the log must then say.
import { existsSync, readFileSync } from 'node:fs';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { Script, ScriptedReply } from './scripted-model/script.ts';

export interface ScriptedAttempt {
  task: string;
  /** What it answers as the test writer. */
  drafting?: ScriptedReply[];
  /** What the model answers, in order, through all the attempt's rounds. */
  replies: ScriptedReply[];
  /** The same for each step after the first. */
  laterSteps?: ScriptedReply[][];
  /** What the log must say before `explanation` is shown. */
  logged: Pick<AttemptLine, 'outcome' | 'reason' | 'rounds'>;
  /** Files that the attempt must have left, each with words that it must hold. */
  evidence?: Record<string, string>;
  explanation: string;
}

/** What the user does about a task before a night. */
export interface UserStep {
  task: string;
  /** Made in the task's file, before the command. */
  edit?: { from: string; to: string };
  command: string[];
  explanation: string;
}

export interface ScriptedNight {
  before?: UserStep[];
  title: string;
  /** Default: `run`. */
  command?: string[];
  attempts: ScriptedAttempt[];
  /** The state of each task that has not merged by the end. */
  unmerged: Record<string, string>;
}

/** A conversation is an attempt or a step, so each new one takes its task's next replies. */
export function scriptFor(attempts: readonly ScriptedAttempt[]): Script {
  const begun = new Map<string | undefined, number>();
  return ({ texts, turns }) => {
    const task = /^# (?:Plan the t|T)ask: (.+)$/m.exec(texts[0] ?? '')?.[1];
    const number = (begun.get(task) ?? 0) + (turns === 0 ? 1 : 0);
    begun.set(task, number);
    const conversations = attempts
      .filter((attempt) => attempt.task === task)
      .flatMap(({ drafting, replies, laterSteps = [] }) => [...(drafting ? [drafting] : []), replies, ...laterSteps]);
    const reply = conversations[number - 1]?.[turns];
    if (!reply) throw new Error(`The script has no reply ${turns + 1} for conversation ${number} of ${task}.`);
    return reply;
  };
}

/** The night did not go as scripted. */
export class UnexpectedResult extends Error {}

/** Returns the attempt if the log's line matches it. */
export function checkAttempt(attempt: ScriptedAttempt | undefined, line: AttemptLine, logs: Logs): ScriptedAttempt {
  const found = `${line.task} ${brief(line)}. ${line.detail}`;
  if (!attempt) throw new UnexpectedResult(`The script has no such attempt: ${found}`);
  if (brief(line) !== brief(attempt.logged)) {
    throw new UnexpectedResult(`Expected: ${attempt.task} ${brief(attempt.logged)}.\nLogged:   ${found}`);
  }
  for (const [name, words] of Object.entries(attempt.evidence ?? {})) {
    const path = logs.path('attempts', line.id, name);
    const holds = existsSync(path) && readFileSync(path, 'utf8').includes(words);
    if (!holds) throw new UnexpectedResult(`${path} should say: ${words}`);
  }
  return attempt;
}

function brief({ outcome, reason, rounds }: ScriptedAttempt['logged']): string {
  return `${outcome} (${reason}) after ${rounds} round${rounds === 1 ? '' : 's'}`;
}
