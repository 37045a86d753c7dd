// What the demo's story is made of, and how a scene is played and checked.
import { existsSync, readFileSync } from 'node:fs';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import type { Script, ScriptedReply } from './scripted-model/script.ts';

/** One attempt. */
export interface Scene {
  task: string;
  /** What the model answers, in order, through all the attempt's rounds. */
  replies: ScriptedReply[];
  /** The same for each step after the first. */
  laterSteps?: ScriptedReply[][];
  /** What the log must say before `story` is told. */
  logged: Pick<AttemptLine, 'outcome' | 'reason' | 'rounds'>;
  /** Files that the attempt must have left, each with words that it must hold. */
  evidence?: Record<string, string>;
  story: string;
}

/** What the user does to a set-aside task before a night. */
export interface Rewrite {
  task: string;
  from: string;
  to: string;
  story: string;
}

export interface Night {
  rewrite?: Rewrite;
  title: string;
  scenes: Scene[];
  /** The tasks that are set aside in the morning. Every other one must have merged. */
  setAside: string[];
}

/** A conversation is an attempt or a step, so each new one takes its task's next replies. */
export function scriptFor(scenes: readonly Scene[]): Script {
  const begun = new Map<string | undefined, number>();
  return ({ texts, turns }) => {
    const task = /^# Task: (.+)$/m.exec(texts[0] ?? '')?.[1];
    const number = (begun.get(task) ?? 0) + (turns === 0 ? 1 : 0);
    begun.set(task, number);
    const conversations = scenes
      .filter((scene) => scene.task === task)
      .flatMap(({ replies, laterSteps = [] }) => [replies, ...laterSteps]);
    const reply = conversations[number - 1]?.[turns];
    if (!reply) throw new Error(`The script has no reply ${turns + 1} for conversation ${number} of ${task}.`);
    return reply;
  };
}

/** The night went otherwise than the story says. */
export class Departure extends Error {}

/** Returns the scene if the log's line bears it out. */
export function confirm(scene: Scene | undefined, line: AttemptLine, logs: Logs): Scene {
  const found = `${line.task} ${brief(line)}. ${line.detail}`;
  if (!scene) throw new Departure(`The script has no such attempt: ${found}`);
  if (brief(line) !== brief(scene.logged)) {
    throw new Departure(`Expected: ${scene.task} ${brief(scene.logged)}.\nLogged:   ${found}`);
  }
  for (const [name, words] of Object.entries(scene.evidence ?? {})) {
    const path = logs.path('attempts', line.id, name);
    const holds = existsSync(path) && readFileSync(path, 'utf8').includes(words);
    if (!holds) throw new Departure(`${path} should say: ${words}`);
  }
  return scene;
}

function brief({ outcome, reason, rounds }: Scene['logged']): string {
  return `${outcome} (${reason}) after ${rounds} round${rounds === 1 ? '' : 's'}`;
}
